// Ceilings from the specifications of processors, and how a node's CPU is identified.
#include "hardware/theoretical_ceilings.h"

#include "base/text.h"
#include "hardware/cpu_identity.h"
#include "site/partitions_file.h"
#include "site/processor_specifications.h"
#include "tests/support/system_root.h"

namespace daisyflow {
namespace {

// 0 where there is none.
double ceiling(const Specification& specification, const std::string& key,
               HardwareInUse usage = {}) {
    const auto all = ceilings_of(specification, usage);
    const auto found = std::ranges::find(all, key, &Ceiling::key);
    return found == all.end() ? 0 : found->value;
}

double ceiling(const std::string& name, const std::string& key, HardwareInUse usage = {}) {
    return ceiling(require_specification(name, shipped_specifications()), key, usage);
}

doctest::Approx about(double value, double tolerance = 1e-9) {
    return doctest::Approx(value).epsilon(tolerance);
}

std::string name_for(const CpuIdentity& cpu, const std::string& stated = "") {
    const Specification* found = specification_of(cpu, shipped_specifications(), stated);
    return found == nullptr ? "unknown" : found->name;
}

std::pair<Site, std::string> site_of(const std::string& text) {
    Diagnostics diagnostics("partitions.yaml");
    Site site = read_site(parse_yaml(text, diagnostics), diagnostics);
    return {std::move(site), join(diagnostics.errors(), "\n")};
}

}  // namespace

TEST_CASE("ceilings have their known answers") {
    const std::string xeon = "Xeon E5-2697 v3";
    CHECK(ceiling(xeon, "loads_per_second", {.cores = 1}) == about(7.2e9));
    CHECK(ceiling(xeon, "loads_per_second") == about(86.8e9));
    CHECK(ceiling(xeon, "vector_loads_per_second") == about(81.2e9));
    CHECK(ceiling(xeon, "flops_dp") == about(14 * 2.9e9 * 16));
    CHECK(ceiling(xeon, "flops_dp", {.cores = 4}) == about(4 * 3.6e9 * 16));
    CHECK(ceiling(xeon, "flops_dp", {.cores = 28, .sockets = 2}) == about(28 * 2.9e9 * 16));
    CHECK(ceiling(xeon, "memory_bandwidth", {.cores = 28, .sockets = 2}) == about(136e9));
    const std::string radeon = "HD 7970 GHz Edition";
    CHECK(ceiling(radeon, "flops_sp") == about(4.3008e12));
    CHECK(ceiling(radeon, "flops_dp") == about(1.0752e12));
    CHECK(ceiling(radeon, "flops_sp", {.clock = 1e9}) == about(4.096e12));
    CHECK(ceiling(radeon, "flops_dp", {.clock = 1e9}) == about(1.024e12));
    CHECK(ceiling(radeon, "loads_per_second") == 0);
    const Named<double> gpus{
        {"RTX 3060", 12.74e12},       {"A16", 4.49e12},      {"A10", 31.24e12}, {"L4", 30.29e12},
        {"Orin Nano Super", 2.09e12}, {"H100 SXM", 66.91e12}};
    for (const auto& gpu : gpus) CHECK(ceiling(gpu.first, "flops_sp") == about(gpu.second, 1e-3));
    CHECK(ceiling("Zen 4", "flop_dp_per_cycle") == 16);
    CHECK(ceiling("Zen 4", "flops_dp") == 0);
    CHECK(ceiling("Zen 4", "loads_per_cycle", {.vector_bytes = 64}) == 1);
}

TEST_CASE("every CPU and GPU of daisyfield has its ceilings") {
    const auto [site, errors] = site_of(read_file(test::source_dir / "partitions.yaml"));
    int gpus = 0;
    for (const Partition& partition : site.partitions) {
        CAPTURE(partition.name);
        CHECK(require_specification(partition.outfit.cpu, shipped_specifications()).cores ==
              partition.outfit.cores);
        for (const char* key : {"flops_dp", "flops_sp", "memory_bandwidth", "loads_per_second",
                                "vector_loads_per_second"})
            CHECK(ceiling(partition.outfit.cpu, key) > 0);
        for (const Accelerator& one : partition.outfit.accelerators)
            gpus += one.model.starts_with("NVIDIA") && ceiling(one.model, "flops_dp") > 0 ? 1 : 0;
    }
    CHECK(gpus == 4);
}

TEST_CASE("a node's CPU is known by its whole name and never by a part of it") {
    CHECK(name_for({"Intel(R) Xeon(R) CPU E5-2697 v3 @ 2.60GHz"}) == "Intel Xeon E5-2697 v3");
    CHECK(name_for({"INTEL(R) XEON(R) SILVER 4516Y+"}) == "Intel Xeon Silver 4516Y+");
    CHECK(name_for({"AMD EPYC 9554 64-Core Processor"}) == "AMD EPYC 9554");
    CHECK(name_for({"Raspberry Pi 5 Model B Rev 1.0", "0x41 0xd0b"}) == "Raspberry Pi 5");
    CHECK(name_for({"Intel(R) Xeon(R) CPU E5-2697 v4 @ 2.30GHz", "GenuineIntel 6 79"}) ==
          "unknown");
    CHECK(name_for({"AMD EPYC", "AuthenticAMD 25 17"}, "AMD EPYC 9554") == "Zen 4");
    CHECK(name_for({"", "0x41 0xd0c"}, "Ampere Altra Max M128-30") == "Ampere Altra Max M128-30");
    CHECK(name_for({"", "0x41 0xd0c"}, "Raspberry Pi 5") == "Neoverse N1");
    CHECK(name_for({"", "0x41 0xfff"}) == "unknown");
    for (const char* other :
         {"RTX 3060 Ti", "A100", "A10G", "H100 PCIe", "L40", "HD 7970", "AMD", ""})
        CHECK(find_specification(other, shipped_specifications()) == nullptr);
}

TEST_CASE("an Arm node is identified by its board and its cores") {
    const test::SystemRoot root;
    root.write("proc/cpuinfo",
               "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd08\n\nprocessor\t: 1\n");
    root.write("sys/firmware/devicetree/base/model",
               std::string("Raspberry Pi 4 Model B Rev 1.4") + '\0');
    root.write("sys/devices/system/cpu/cpu2/cpufreq/scaling_governor", "ondemand\n");
    const CpuIdentity cpu = this_cpu();
    const Pairs circumstances = node_circumstances(cpu, 2);
    CHECK(cpu.core == "0x41 0xd08");
    CHECK(name_for(cpu) == "Raspberry Pi 4");
    CHECK(*lookup(circumstances, "governor") == "ondemand");
}

TEST_CASE("a site adds specifications and replaces shipped ones") {
    const auto [site, errors] = site_of(R"(specifications:
  EPYC 9554: {design: Zen 4, cores: 64, clock: 2GHz, memory_bandwidth: 300 GB/s}
  Own GPU: {compute_units: 10, lanes: 64, fp64_rate: 0.5, clock: 1000 MHz}
)");
    REQUIRE(errors.empty());
    const Specifications all = with_shipped(site.specifications);
    CHECK(ceiling(require_specification("AMD EPYC 9554 64-Core Processor", all), "flops_dp") ==
          about(64 * 2e9 * 16));
    CHECK(ceiling(require_specification("own gpu", all), "flops_dp") == about(640e9));
    const Pairs faults{
        {"x: {design: Zen 44}", "did you mean 'Zen 4'?"},
        {"x: {design: Zen 4, cores: 4, clock: 2.6}", "write it like 2.6GHz"},
        {"x: {design: Zen 4, clock: 2.6GHz}", "needs 'cores'"},
        {"x: {design: Zen 4, memory_bandwidth: 200}", "with its unit"},
        {"x: {design: Zen 4, cores: 4, clock: 3GHz, turbo_clock: 2GHz}", "below the base"},
        {"x: {cores: 4, clock: 1GHz}", "gives no ceiling"},
        {"x: {lanes: 64, clock: 1GHz}", "a GPU needs"},
        {"x: {lanes: 64, compute_units: 1, clock: 1GHz, fp64_rate: 64}", "such as 1/2"}};
    for (const auto& fault : faults)
        CHECK_HAS(site_of("specifications: {" + fault.first + "}").second, fault.second);
}

}  // namespace daisyflow
