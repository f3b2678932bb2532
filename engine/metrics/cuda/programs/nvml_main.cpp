// daisyflow-nvml [PCI ADDRESS...]: writes an NvmlSample for each GPU at a steady pace until its
// standard input closes. If it cannot, it prints the cause and the remedy on standard error.
//
// daisyflow-nvml health PCI ADDRESS...: prints lines of an address, a name and a value, with tabs.
#include <poll.h>
#include <unistd.h>

#include <iostream>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/error_message.h"
#include "base/time.h"
#include "metrics/cuda/nvml_samples.h"
#include "metrics/cuda/programs/nvml_health.h"

namespace daisyflow {
namespace {

using Gpu = Nvml::Gpu;

// nvmlFieldValue_t, for a field that is an unsigned int.
struct FieldValue {
    unsigned field = 0;
    unsigned scope = 0;
    long long timestamp = 0;
    long long latency = 0;
    int type = 0;
    int status = 0;
    unsigned value = 0;
    unsigned rest_of_value = 0;
};

class Sensors : Nvml {
public:
    [[nodiscard]] std::vector<Gpu> find_gpus(const Strings& addresses) const {
        auto count = static_cast<unsigned>(addresses.size());
        if (count == 0) require(call("nvmlDeviceGetCount_v2", &count), "NVML lists no GPUs");
        std::vector<Gpu> gpus;
        for (unsigned i = 0; i < count; ++i) {
            Gpu gpu = nullptr;
            if (!addresses.empty()) {
                require(call("nvmlDeviceGetHandleByPciBusId_v2", addresses[i].c_str(), &gpu),
                        "NVML does not find the GPU at " + addresses[i]);
            } else if (call("nvmlDeviceGetHandleByIndex_v2", i, &gpu) != 0) {
                continue;  // another job's
            }
            gpus.push_back(gpu);
        }
        if (gpus.empty())
            throw SystemError("NVML shows no GPU; ask Slurm for one, as with 'slurm: {gpus: 1}'");
        return gpus;
    }

    [[nodiscard]] NvmlSample sample(Gpu gpu) const {
        constexpr int multiprocessor_clock = 1;
        constexpr int memory_clock = 2;
        constexpr int die_sensor = 0;
        NvmlSample sample;
        sample.energy = 1e-3 * read<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption", gpu);
        sample.time = steady_time();
        sample.power = 1e-3 * milliwatts(gpu);
        sample.frequency =
            1e6 * read<unsigned>("nvmlDeviceGetClockInfo", gpu, multiprocessor_clock);
        sample.memory_frequency = 1e6 * read<unsigned>("nvmlDeviceGetClockInfo", gpu, memory_clock);
        sample.temperature = read<unsigned>("nvmlDeviceGetTemperature", gpu, die_sensor);
        // The driver 535 renamed it.
        double reasons = read<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", gpu);
        if (std::isnan(reasons))
            reasons = read<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu);
        if (reasons < INT32_MAX) sample.clock_reasons = static_cast<std::int32_t>(reasons);
        return sample;
    }

private:
    // The plain call averages over the last second, which is longer than many repetitions.
    [[nodiscard]] double milliwatts(Gpu gpu) const {
        constexpr unsigned instant_power = 186;
        FieldValue field{.field = instant_power};
        if (call("nvmlDeviceGetFieldValues", gpu, 1, &field) == 0 && field.status == 0)
            return field.value;
        return read<unsigned>("nvmlDeviceGetPowerUsage", gpu);
    }
};

void sample_until_closed(const Strings& addresses) {
    const Sensors nvml;
    const std::vector<Gpu> gpus = nvml.find_gpus(addresses);
    const Descriptor output(STDOUT_FILENO);
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    do {
        for (std::size_t i = 0; i < gpus.size(); ++i) {
            NvmlSample sample = nvml.sample(gpus[i]);
            sample.gpu = static_cast<std::uint16_t>(i);
            sample.gpus = static_cast<std::uint16_t>(gpus.size());
            output.write_all({reinterpret_cast<const char*>(&sample), sizeof sample}, "a sample");
        }
    } while (::poll(&input, 1, static_cast<int>(1000 * nvml_sample_seconds)) <= 0);
}

void print_health(const Strings& addresses) {
    const Nvml nvml;
    for (const std::string& address : addresses) {
        for (const auto& [name, value] : gpu_health(nvml, address))
            std::cout << address << '\t' << name << '\t' << value << '\n';
    }
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    try {
        if (argc > 1 && std::string_view(argv[1]) == "health") {
            daisyflow::print_health({argv + 2, argv + argc});
        } else {
            daisyflow::sample_until_closed({argv + 1, argv + argc});
        }
        return daisyflow::exit_ok;
    } catch (const std::exception& error) {
        std::cerr << daisyflow::message_of(error) << '\n';
        return daisyflow::exit_system;
    }
}
