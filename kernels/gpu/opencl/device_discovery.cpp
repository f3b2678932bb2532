#include "kernels/gpu/opencl/device_discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/gpu/opencl/opencl_device.h"

namespace daisyflow::gpu::opencl {
namespace {

// Of extensions; older headers lack some of them.
constexpr cl_int platform_not_found = -1001;
constexpr cl_device_info khr_pci_bus_info = 0x410f;
constexpr cl_device_info nv_capability_major = 0x4000;
constexpr cl_device_info nv_capability_minor = 0x4001;
constexpr cl_device_info nv_pci_bus = 0x4008;
constexpr cl_device_info nv_pci_slot = 0x4009;
constexpr cl_device_info nv_pci_domain = 0x400a;
constexpr cl_device_info amd_topology = 0x4037;
constexpr cl_device_info amd_board_name = 0x4038;

// All zeros where the device does not answer.
template <typename Value>
Value ask(cl_device_id device, cl_device_info what) {
    Value value{};
    const cl_int status =
        DAISYFLOW_CL(clGetDeviceInfo)(device, what, sizeof value, &value, nullptr);
    return status == CL_SUCCESS ? value : Value{};
}

std::string ask_text(cl_device_id device, cl_device_info what) {
    std::size_t size = 0;
    if (DAISYFLOW_CL(clGetDeviceInfo)(device, what, 0, nullptr, &size) != CL_SUCCESS) return "";
    std::string text(size, '\0');
    check(DAISYFLOW_CL(clGetDeviceInfo)(device, what, size, text.data(), nullptr),
          "describe a device");
    text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

bool has_extension(cl_device_id device, const char* name) {
    return ask_text(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

std::string vendor_of(cl_device_id device) {
    const auto id = ask<cl_uint>(device, CL_DEVICE_VENDOR_ID);
    if (id == 0x10de) return "NVIDIA";
    if (id == 0x1002 || id == 0x1022) return "AMD";
    if (id == 0x8086) return "Intel";
    const std::string vendor = ask_text(device, CL_DEVICE_VENDOR);
    return vendor == "ARM" ? "Arm" : vendor;
}

std::string pci_address_of(cl_device_id device) {
    std::array<cl_uint, 4> address{};  // domain, bus, device, function
    if (has_extension(device, "cl_khr_pci_bus_info")) {
        address = ask<decltype(address)>(device, khr_pci_bus_info);
    } else if (has_extension(device, "cl_nv_device_attribute_query")) {
        const auto slot = ask<cl_uint>(device, nv_pci_slot);
        address = {ask<cl_uint>(device, nv_pci_domain), ask<cl_uint>(device, nv_pci_bus),
                   slot >> 3U, slot & 7U};
    } else if (has_extension(device, "cl_amd_device_attribute_query")) {
        // It has no domain, which find_pci_domains() supplies. So even all zeros are an address.
        constexpr cl_uchar is_pcie = 1;
        const auto topology = ask<std::array<cl_uchar, 24>>(device, amd_topology);
        if (topology[0] != is_pcie) return "";
        return fmt::format("0000:{:02x}:{:02x}.{:x}", topology[21], topology[22], topology[23]);
    }
    if (address == decltype(address){}) return "";
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address[0], address[1], address[2], address[3]);
}

DiscoveredDevice describe(cl_device_id device) {
    const auto type = ask<cl_device_type>(device, CL_DEVICE_TYPE);
    const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    const char* const other_kind = (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : "accelerator";
    const cl_uint floats = std::bit_floor(std::clamp(
        ask<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 1U, is_cpu ? 16U : 4U));
    Description found{
        .kind = is_cpu ? "cpu" : other_kind,
        .name = ask_text(device, CL_DEVICE_NAME),
        // PoCL numbers every x86 processor as Intel's.
        .vendor = is_cpu ? ask_text(device, CL_DEVICE_VENDOR) : vendor_of(device),
        .driver = ask_text(device, CL_DRIVER_VERSION),
        .pci = pci_address_of(device),
        .compute_units = static_cast<int>(ask<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
        .clock = 1e6 * ask<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .memory = ask<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer = ask<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        // What a GPU's driver gives as the cache is often only its first level.
        .cache = is_cpu ? ask<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE) : 0,
        .vector_bytes = 4 * floats,
        .largest_group =
            static_cast<unsigned>(ask<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        .shares_host_memory = ask<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        .has_fp64 = has_extension(device, "cl_khr_fp64"),
        .has_fp16 = has_extension(device, "cl_khr_fp16")};

    const bool takes_ptx = has_extension(device, "cl_nv_compiler_options");
    if (has_extension(device, "cl_nv_device_attribute_query")) {
        const auto major = ask<cl_uint>(device, nv_capability_major);
        found.chip = fmt::format("{}.{}", major, ask<cl_uint>(device, nv_capability_minor));
        found.has_fp16 = found.has_fp16 || (takes_ptx && major >= 6);
    } else if (found.vendor == "AMD" && !is_cpu) {
        found.chip = found.name;
        if (std::string board = ask_text(device, amd_board_name); !board.empty())
            found.name = std::move(board);
        // CDNA reaches its single-precision peak only on pairs.
        found.vector_bytes = std::max(found.vector_bytes, 8U);
    }
    return {device, found, takes_ptx};
}

std::vector<cl_platform_id> list_platforms() {
    cl_uint count = 0;
    const cl_int status = DAISYFLOW_CL(clGetPlatformIDs)(0, nullptr, &count);
    if (status == platform_not_found || (status == CL_SUCCESS && count == 0)) {
        throw Unsupported(
            "there is no OpenCL driver on this node; install one, or name the folder of its .icd "
            "file in OCL_ICD_VENDORS");
    }
    check(status, "list its platforms");
    std::vector<cl_platform_id> platforms(count);
    check(DAISYFLOW_CL(clGetPlatformIDs)(count, platforms.data(), nullptr), "list its platforms");
    return platforms;
}

}  // namespace

std::vector<DiscoveredDevice> find_devices() {
    std::vector<DiscoveredDevice> found;
    for (cl_platform_id platform : list_platforms()) {
        // A driver whose hardware is absent answers with all sorts of errors.
        const auto list = DAISYFLOW_CL(clGetDeviceIDs);
        cl_uint count = 0;
        if (list(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0)
            continue;
        std::vector<cl_device_id> devices(count);
        check(list(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr), "list devices");
        for (cl_device_id device : devices) found.push_back(describe(device));
    }
    if (found.empty()) {
        throw Unsupported(
            "no OpenCL driver of this node sees a device; under Slurm, ask for a GPU with "
            "'slurm: {gpus: 1}'");
    }
    std::stable_partition(found.begin(), found.end(), [](const DiscoveredDevice& one) {
        return one.description.kind == "gpu";
    });
    for (std::size_t i = 0; i < found.size(); ++i)
        found[i].description.id = fmt::format("opencl:{}", i);
    return found;
}

std::vector<Description> list_devices() {
    std::vector<Description> devices;
    for (DiscoveredDevice& found : find_devices()) devices.push_back(std::move(found.description));
    return devices;
}

}  // namespace daisyflow::gpu::opencl
