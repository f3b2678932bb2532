// The RAPL meter, on a made-up sysfs.
#include <chrono>
#include <thread>

#include "metrics/source.h"
#include "tests/support/system_root.h"

namespace daisyflow {
namespace {

class Powercap {
public:
    // Each counter starts over at 100 J.
    void add(const std::string& zone, const std::string& name, int joules) const {
        root_.write("sys/class/powercap/" + zone + "/name", name + "\n");
        root_.write("sys/class/powercap/" + zone + "/max_energy_range_uj", "100000000\n");
        set(zone, joules);
    }
    void set(const std::string& zone, int joules) const {
        root_.write("sys/class/powercap/" + zone + "/energy_uj",
                    std::to_string(joules) + "000000\n");
    }

    void write_cpuinfo(const std::string& text) const { root_.write("proc/cpuinfo", text); }

private:
    test::SystemRoot root_;
};

void pause_for(int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

}  // namespace

TEST_CASE("RAPL adds packages and memory once, through every wrap-around") {
    const Powercap node;
    CHECK_HAS(rapl_source().why_unavailable({}), "no RAPL counters");
    const Pairs zones{{"intel-rapl:0", "package-0"}, {"intel-rapl:0:0", "core"},
                      {"intel-rapl:0:1", "dram"},    {"intel-rapl:1", "package-1"},
                      {"intel-rapl:2", "psys"},      {"intel-rapl-mmio:0", "package-0"}};
    for (const auto& zone : zones) node.add(zone.first, zone.second, 90);
    CHECK(rapl_source().why_unavailable({}).empty());
    const auto meter = rapl_source(0.005).make_meter({});
    node.set("intel-rapl:0", 95);  // before the start
    meter->start();
    for (const auto& zone : zones) node.set(zone.first, 10);
    pause_for(60);
    meter->stop();
    CHECK(meter->take().figures == Named<double>{{"energy", 15 + 20 + 20}});

    meter->start();
    for (const int joules : {70, 30, 90, 50}) {
        node.set("intel-rapl:1", joules);
        pause_for(150);
    }
    meter->stop();
    CHECK(meter->take().figures == Named<double>{{"energy", 240}});

    meter->start();
    pause_for(60);
    meter->stop();
    CHECK_HAS(meter->take().reasons.at(0).second, "stand still");
}

TEST_CASE("RAPL says whether the memory is in it, and takes an AMD package once") {
    const Powercap node;
    const auto measure = [&](const std::string& vendor, const Pairs& zones) {
        node.write_cpuinfo("vendor_id : " + vendor +
                           "\ncpu family : 25\nmodel : 17\nmodel name : x\n");
        for (const auto& zone : zones) node.add(zone.first, zone.second, 10);
        const auto meter = rapl_source().make_meter({});
        meter->start();
        for (const auto& zone : zones) node.set(zone.first, 15);
        pause_for(60);
        meter->stop();
        return meter->take();
    };
    Pairs zones{{"intel-rapl:0", "package-0-die-0"}, {"intel-rapl:1", "package-0-die-1"}};
    const Reading amd = measure("AuthenticAMD", zones);
    CHECK(amd.figures == Named<double>{{"energy", 5}});
    CHECK_HAS(value_in(amd.notes, "energy"), "without their memory");
    zones.emplace_back("intel-rapl:0:0", "dram");
    const Reading intel = measure("GenuineIntel", zones);
    CHECK(intel.figures == Named<double>{{"energy", 15}});
    CHECK_HAS(value_in(intel.notes, "energy"), "and their memory");
}

}  // namespace daisyflow
