// A burn-in's figures, from kernels and sensors whose behaviour is known; and groups of cores.
#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "base/text.h"
#include "base/time.h"
#include "kernels/cpu/topology.h"
#include "metrics/cpu_temperature.h"
#include "programs/kernel_runner/burn_in_loop.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

class Variable {
public:
    Variable(const char* name, const std::string& value) : name_(name) {
        ::setenv(name, value.c_str(), 1);
    }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable() { ::unsetenv(name_); }

private:
    const char* name_;
};

// It claims to have taken what `seconds` makes of the time since it was made.
class Scripted : public Kernel {
public:
    explicit Scripted(std::function<double(double)> seconds) : seconds_(std::move(seconds)) {}
    [[nodiscard]] KnownWork work() const override { return {.flop_sp = 100}; }
    double repeat(Region& /*region*/) override {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        return seconds_(steady_time() - start_);
    }

private:
    std::function<double(double)> seconds_;
    double start_ = steady_time();
};

// Too hot in its first window only.
class BrieflyHot : public Meter {
public:
    void start() override {}
    void stop() override {}
    Reading take() override {
        const double heat = std::exchange(heat_, 0);
        return {"nvml", {{"overheated", heat}, {"temperature", 60 + 30 * heat}}};
    }

private:
    double heat_ = 1;
};

KernelReport burn_for_a_second(std::function<double(double)> seconds) {
    BurnInLoads loads;
    loads.emplace_back("flops_sp", std::make_unique<Scripted>(std::move(seconds)));
    Meters meters;
    meters.push_back(std::make_unique<BrieflyHot>());
    KernelReport report;
    run_burn_in(loads, {"burn_in", {{"duration", "1"}}}, meters, report);
    return report;
}

std::vector<double> samples_of(const std::vector<Reading>& readings, const char* key) {
    std::vector<double> samples;
    for (const Reading& reading : readings) {
        if (const double* value = lookup(reading.figures, key)) samples.push_back(*value);
    }
    return samples;
}

// "numa:0 2 0.5": each group's name, cores and sockets.
std::string domains_of(std::string synthetic) {
    for (auto at = synthetic.find("a]"); at != std::string::npos; at = synthetic.find("a]"))
        synthetic.insert(at + 1, "(memory=1GB)");
    const Variable machine("HWLOC_SYNTHETIC", synthetic);
    const cpu::Topology topology;
    Strings groups;
    for (const cpu::CoreGroup& group : topology.domains(2))
        groups.push_back(group.name + " " + std::to_string(group.cores.size()) + " " +
                         std::to_string(group.sockets).substr(0, 4) +
                         (group.memory ? " bound" : ""));
    return join(groups, ", ");
}

}  // namespace

TEST_CASE("burn-in: sag is the drop in rate from start to end and outliers do not move it") {
    std::vector<double> rates(100, 50);
    rates[0] = 80;
    rates[97] = rates[99] = 5;
    CHECK(sag_of(rates) == 0.0);
    std::fill(rates.begin() + 60, rates.end(), 37.5);
    CHECK(sag_of(rates) == 0.25);
    std::fill(rates.begin() + 60, rates.end(), 60);
    CHECK(sag_of(rates) == 0.0);
    CHECK(!sag_of(std::vector<double>(9, 1)));
}

TEST_CASE("burn-in: thousands of repetitions give a hundred samples and a spell of heat shows") {
    const KernelReport report = burn_for_a_second([](double time) { return time < 0.5 ? 1 : 2; });
    CHECK(report.seconds.at(0) >= 0.99);
    CHECK(samples_of(report.readings, "flops_sp").size() <= 100);
    CHECK(samples_of(report.readings, "flops_sp").front() == 100);
    CHECK(samples_of(report.readings, "sag") == std::vector{0.5});
    CHECK(samples_of(report.readings, "temperature") == std::vector{90.0});
    const auto overheated = samples_of(report.readings, "overheated");
    REQUIRE(overheated.size() == 1);
    CHECK(overheated[0] > 0);
    CHECK(overheated[0] < 0.5);
}

TEST_CASE("burn-in: a wrong result ends it and is marked as one") {
    const KernelReport report = burn_for_a_second([](double time) {
        if (time > 0.05) throw WrongResult("a bit");
        return 1;
    });
    CHECK(report.computed_wrongly);
    CHECK_HAS(report.failed, "self-check failed: a bit, after ");
}

TEST_CASE("burn-in: a CPU's heat comes from whatever sysfs has and is otherwise explained") {
    const Scratch node;
    const Variable root("DAISYFLOW_SYSTEM_ROOT", node.path());
    CHECK(names_of(CpuThermalSensors().final_reading(1).reasons) ==
          Strings{"temperature", "overheated"});
    const auto after = [&](const char* file, const char* before, const char* later) {
        node.write(file, before);
        CpuThermalSensors heat;
        heat.sample();
        node.write(file, later);
        heat.sample();
        node.write(file, std::string(file).ends_with("_ms") ? later : before);
        return heat.final_reading(10).figures;
    };
    // Its upper bits tell of the past.
    CHECK(after("sys/devices/platform/soc/soc:firmware/get_throttled", "50000", "50004") ==
          Figures{{"overheated", 0.5}});
    CHECK(after("sys/devices/system/cpu/cpu3/thermal_throttle/package_throttle_total_time_ms",
                "700", "3200") == Figures{{"overheated", 0.25}});
    remove_tree(node.path() / "sys");
    node.write("sys/class/hwmon/hwmon0/name", "nvme");
    node.write("sys/class/hwmon/hwmon0/temp1_input", "99000");
    node.write("sys/class/hwmon/hwmon1/name", "k10temp");
    CHECK(after("sys/class/hwmon/hwmon1/temp1_input", "61000", "83500") ==
          Figures{{"temperature", 83.5}});
}

TEST_CASE("cores are grouped by the NUMA domain nearest to them with its share of a socket") {
    const cpu::Topology real;
    if (skip_unless(real.cores() >= 2 && real.cpu_of(1) == 1, "two-cpus")) return;
    CHECK(domains_of("package:2 [numa] core:1 pu:1") == "numa:0 1 1.00 bound, numa:1 1 1.00 bound");
    CHECK(domains_of("package:1 group:4 [numa] core:1 pu:1") ==
          "numa:0 1 0.25 bound, numa:1 1 0.25 bound");
    // With HBM beside each domain, with CXL on the socket, and with a Raspberry Pi's mock domains.
    CHECK(domains_of("package:1 group:2 [numa] [numa] core:1 pu:1") ==
          "numa:0 1 0.50 bound, numa:2 1 0.50 bound");
    CHECK(domains_of("package:1 [numa] group:2 [numa] core:1 pu:1") ==
          "numa:0 1 0.50 bound, numa:1 1 0.50 bound");
    CHECK(domains_of("package:1 [numa] [numa] core:2 pu:1") == "numa:0 2 1.00");
}

TEST_CASE("single cores tell their kind only where a node has several") {
    const cpu::Topology real;
    if (skip_unless(real.cores() >= 2 && real.cpu_of(1) == 1, "two-cpus")) return;
    const Scratch folder;
    const Variable machine("HWLOC_XMLFILE", folder.path() / "node.xml");
    const auto kinds = [&](const std::string& second) {
        const auto object = [](const std::string& type, int number, const std::string& cpus) {
            return fmt::format(
                R"(<object type="{0}" os_index="{1}" cpuset="{2}" complete_cpuset="{2}" )"
                R"(nodeset="0x1" complete_nodeset="0x1")",
                type, number, cpus);
        };
        const auto kind = [](const char* cpus, const std::string& name) {
            return fmt::format(R"(<cpukind cpuset="{0}"><info name="CoreType" value="{1}"/>)"
                               R"(<info name="LinuxCapacity" value="{1}"/></cpukind>)",
                               cpus, name);
        };
        folder.write(
            "node.xml",
            join({R"(<?xml version="1.0" encoding="UTF-8"?>)", R"(<topology version="2.0">)",
                  object("Machine", 0, "0x3") + R"( allowed_cpuset="0x3" allowed_nodeset="0x1">)",
                  object("NUMANode", 0, "0x3") + "/>", object("PU", 0, "0x1") + "/>",
                  object("PU", 1, "0x2") + "/>", "</object>", kind("0x1", "1024"),
                  kind("0x2", second), "</topology>\n"},
                 "\n"));
        Strings found;
        for (const cpu::CoreGroup& core : cpu::Topology().single_cores(2))
            found.push_back(core.kind);
        return found;
    };
    CHECK(kinds("1024") == Strings{"", ""});
    const Strings mixed = kinds("446");
    CHECK(mixed.at(0).ends_with("1024"));
    CHECK(mixed.at(1).ends_with("446"));
}

}  // namespace daisyflow::test
