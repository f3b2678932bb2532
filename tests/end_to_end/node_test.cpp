// What runs on a node under validation: on described nodes, against stand-ins for several GPUs, and
// on a real one.
#include "process/process_table.h"
#include "tests/end_to_end/own_installation.h"

namespace daisyflow::test {
namespace {

// CUDA has three GPUs. OpenCL has the first of them again, one of AMD's, and the CPU. $FATES says
// what becomes of each in a kernel.
constexpr const char* stand_in = R"sh(#!/bin/bash
gpu() { printf '{"id":"%s","kind":"%s","name":"%s","vendor":"%s","pci":"%s","driver":"1"}' "$@"; }
if [ "$1" = devices ]; then
    case $0 in
    *cuda) list=$(gpu cuda:0 gpu A NVIDIA 0000:01:00.0),$(gpu cuda:1 gpu A NVIDIA 0000:02:00.0),$(
        gpu cuda:2 gpu A NVIDIA 0000:03:00.0) ;;
    *) list=$(gpu opencl:0 gpu A NVIDIA 0000:01:00.0),$(gpu opencl:1 gpu B AMD 0000:04:00.0),$(
        gpu opencl:2 cpu C AMD '') ;;
    esac
    echo "{\"devices\":[$list]}"
    exit
fi
for word; do [[ $word != *=* ]] || declare "$word"; done
echo $$ >>"$T/pids"
if [ "$1" = burn_in ]; then
    [ "$device" != cuda:1 ] || sleep 0.5
    echo ready >>"$T/order"; printf x >&0; head -c 1 >/dev/null
    echo start >>"$T/order"; sleep "$duration"; echo end >>"$T/order"
fi
case " ${FATES:-} " in
*" $device=hang "*) trap '' TERM; exec sleep 600 ;;
*" $device=crash "*) ulimit -c 0; kill -SEGV $$ ;;
*" $device=wrong "*) echo '{"failed":"self-check failed: a bit","computed_wrongly":true}' ;;
*) echo '{"seconds":[1],"readings":[{"source":"analytic","figures":[["flops_sp",5]]}]}' ;;
esac
)sh";

class NodeSandbox : public Sandbox {
public:
    NodeSandbox() {
        make_directories(root() / "drivers");
        environment["OCL_ICD_VENDORS"] = root() / "drivers/";
        environment["CUDA_VISIBLE_DEVICES"] = "";
    }

    void use_stand_ins() {
        install_stand_ins(*this, "worker,keeper,burn,cpu,inventory", "cuda opencl", stand_in);
    }

    [[nodiscard]] json one(const std::string& keys, int status = 0) const {
        return submit("steps: {run: {b: {" + keys + "}}}", status)["cases"][0];
    }

    void check_none_is_left() const {
        CHECK(!trace("pids").empty());
        await("for pid in $(cat $T/pids); do [ ! -e /proc/$pid ] || exit 1; done");
    }
};

// "cpu passed, cuda:0 failed".
std::string parts_of(const json& one) {
    Strings parts;
    for (const json& part : one["parts"])
        parts.push_back(part["name"].get<std::string>() + " " + part["status"].get<std::string>());
    return join(parts, ", ");
}

// A GPU behind a switch, one without a driver, two NPUs and an adapter, each with its own port.
constexpr const char* described_node = R"sh(
mkdir node; cd node
put() { mkdir -p "$(dirname "$1")"; echo "$2" >"$1"; }
lanes() { put $1/current_link_width $2; put $1/max_link_width $3; }
card() {
    local at=sys/devices/pci/$1
    put $at/vendor $2; put $at/device $3; lanes $at $5 $6; lanes $(dirname $at) $5 16
    mkdir -p sys/bus/pci/devices; ln -s ../../../../$at sys/bus/pci/devices/
    [ -z "$4" ] || { put sys/drivers/$4/module/version 1.2; ln -s $PWD/sys/drivers/$4 $at/driver; }
}
card root0/0000:39:00.0/down/0000:3b:00.0 0x10de 0x2236 nvidia 16 16
lanes sys/devices/pci/root0 4 16; lanes sys/devices/pci/root0/0000:39:00.0 4 16
card root1/0000:5e:00.0 0x10de 0x26b9 '' 16 16; put sys/bus/pci/devices/0000:5e:00.0/class 0x030200
card root2/0000:86:00.0 0x1e52 0x401e tenstorrent 8 16
card root3/0000:87:00.0 0x1e60 0x2864 hailo 2 4
card root4/0000:af:00.0 0x15b3 0x101b mlx5_core 16 16
put proc/meminfo 'MemTotal:  4194304 kB'
for cpu in 0 1 2 3; do put sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list $((cpu / 2)); done
mc=sys/devices/system/edac/mc/mc0
put $mc/ce_count 3; put $mc/ue_count 1; put $mc/dimm2/dimm_ue_count 1; put $mc/dimm2/dimm_label A2
ib=sys/class/infiniband/mlx5_0
put $ib/fw_ver 20.39.1002; ln -s $PWD/sys/bus/pci/devices/0000:af:00.0 $ib/device
put $ib/ports/1/state '4: ACTIVE'; put $ib/ports/1/rate '100 Gb/sec (2X HDR)'
put $ib/ports/2/state '4: ACTIVE'; put $ib/ports/2/link_layer Ethernet
)sh";

}  // namespace

TEST_CASE("the inventory of a sick node gives each fault with its place") {
    NodeSandbox box;
    box.must(described_node);
    box.environment["LD_LIBRARY_PATH"] = binary_dir / "tests/cupti/pretend";
    box.write("check.yaml", R"(
steps:
  run:
    inventory:
      kernel: inventory
      env: {DAISYFLOW_SYSTEM_ROOT: $DAISYFLOW_SOURCE/node}
)");
    const std::string command = "daisyflow validate --local --workflow check.yaml --json";
    const Ran ran = box.run(command);
    CHECK(ran.status == 1);
    const json report = ran.document();
    const json& features = report["cases"][0]["features"];
    CHECK(features["cores"] == "2");
    CHECK(features["threads"] == "4");
    CHECK(features["memory"] == "4096 MiB");
    CHECK(features["gpu:0.vbios"] == "94.02.5C.00.04");
    CHECK(features["npu:0.driver"] == "1.2");
    CHECK(features["mlx5_0:1.rate"] == "100 Gb/s");
    CHECK(features["mlx5_0.link"] == "x16");
    CHECK(!features.contains("mlx5_0:2.port"));
    const std::string reasons = report["nodes"][0]["reasons"].dump();
    CHECK_HAS(reasons, "the memory has had 1 uncorrected ECC error (errors in A2)");
    CHECK_HAS(reasons,
              "NVIDIA A10 (0000:3b:00.0) is behind a switch (0000:39:00.0) that has a PCIe link of "
              "x4, where both ends offer x16");
    CHECK_HAS(reasons, "NVIDIA GPU 10de:26b9 (0000:5e:00.0) has no working driver: no kernel");
    CHECK(report["nodes"][0]["reasons"].size() == 3);
    const std::string said = report["nodes"][0].dump();
    CHECK_HAS(said, "the memory has had 3 corrected");
    CHECK_HAS(said, "n150 (0000:86:00.0) has a PCIe link of x8");
    CHECK(said.find("0000:87:00.0") == std::string::npos);

    box.must("rm -r node/sys/devices/system/edac node/sys/bus/pci/devices/0000:5e:00.0");
    box.environment["PRETEND_SICK"] = "1";
    const json sick = box.run(command).document()["nodes"][0];
    CHECK_HAS(sick["reasons"].dump(), "NVIDIA A10 (0000:3b:00.0) has had 2 uncorrected ECC errors");
    CHECK_HAS(sick["reasons"].dump(), "awaits the remapping of a row of memory; reset the GPU");
    CHECK_HAS(sick.dump(), "has had 7 corrected");
}

TEST_CASE("each NUMA domain and core is a part with the ceilings of its share") {
    if (skip_unless(allowed_cpus().size() >= 2 && allowed_cpus()[1] == 1, "two-cpus")) return;
    NodeSandbox box;
    box.write("node/proc/cpuinfo", "model name: AMD EPYC 9554 64-Core Processor\n");
    box.environment["DAISYFLOW_SYSTEM_ROOT"] = box.project() / "node";
    box.environment["HWLOC_SYNTHETIC"] = "package:1 group:2 [numa] core:1 pu:1";
    const json report = box.submit(R"(
steps:
  run:
    triad: {kernel: stream, with: {per: $per, size: 32MB, iterations: 1}, matrix: {per: [numa, core]}, measurements: 1}
    fma: {kernel: peak_flops, with: {per: core}}
    name: {command: 'echo "$DAISYFLOW_NODE ${DAISYFLOW_NODES-any}" >$T/name', measurements: 1}
)");
    const json& cases = report["cases"];
    CHECK(parts_of(cases[0]) == "numa:0 passed, numa:1 passed");
    CHECK(parts_of(cases[2]) == "core:0 passed, core:1 passed");
    CHECK(cases[2]["parts"][1]["metrics"]["flops_dp"]["peak"] == 3.75e9 * 16);
    CHECK(cases[0]["parts"][1]["circumstances"]["cores"] == "1");
    CHECK_HAS(cases[0]["parts"][1]["circumstances"]["cpu"], "EPYC 9554");
    if (cases[0]["circumstances"]["isa"] != "neon") {
        CHECK(cases[0]["parts"][1]["metrics"]["memory_bandwidth"]["peak"] == 230.4e9);
        CHECK(cases[1]["parts"][1]["metrics"]["memory_bandwidth"].value("peak", json()).is_null());
    }
    CHECK(box.trace("name") == host_name() + " any");
}

TEST_CASE("gpu:all is each GPU once and a node without one is skipped") {
    NodeSandbox box;
    const std::string keys = "kernel: peak_flops, with: {device: 'gpu:all'}";
    const json none = box.one(keys);
    CHECK(none["status"] == "skipped");
    box.use_stand_ins();
    box.environment["FATES"] = "cuda:1=wrong";
    CHECK(parts_of(box.one(keys, 1)) ==
          "cuda:0 passed, cuda:1 failed, cuda:2 passed, opencl:1 passed");
    CHECK_HAS(box.must("cat $DAISYFLOW_HOME/runs/*/records/*"), R"("computed_wrongly":true)");
}

TEST_CASE("a burn-in loads all devices at once and one's failure costs no other its figures") {
    NodeSandbox box;
    box.use_stand_ins();
    box.environment["FATES"] = "cuda:0=wrong cuda:1=crash cuda:2=hang";
    const json one = box.one("kernel: burn_in, with: {duration: 1s, size: 8MB}, timeout: 10s", 1);
    CHECK(parts_of(one) ==
          "cpu passed, cuda:0 failed, cuda:1 failed, cuda:2 failed, opencl:1 passed");
    CHECK(box.trace("order") == "ready ready ready ready start start start start end end end end");
    CHECK_HAS(one["parts"][1]["reason"], "self-check failed");
    CHECK_HAS(one["parts"][2]["reason"], "SIGSEGV");
    CHECK_HAS(one["parts"][3]["reason"], "it hung");
    const json& cpu = one["parts"][0];
    CHECK(value_of(cpu, "flops_sp") > 0);
    CHECK(value_of(cpu, "runtime") >= 0.99);
    CHECK(cpu["metrics"].contains("sag"));
    CHECK(cpu["metrics"].contains("overheated"));
    CHECK(value_of(one["parts"][4], "flops_sp") == 5);
    box.check_none_is_left();
}

TEST_CASE("a burn-in that is cancelled leaves no process behind") {
    NodeSandbox box;
    box.use_stand_ins();
    box.write("bench.yaml",
              "steps: {run: {b: {kernel: burn_in, with: {duration: 5m, size: 8MB}}}}");
    box.must("daisyflow submit bench.yaml --local --detach");
    box.await("[ $(grep -c start $T/order) = 4 ]");
    box.must(
        "for exe in /proc/*/exe; do [[ $(readlink $exe) != $T/own/*-@(cpu|burn) ]] || "
        "basename $(dirname $exe); done >$T/own-pids; cat $T/own-pids >>$T/pids");
    CHECK(split(box.trace("own-pids"), " ").size() == 2);
    static_cast<void>(box.run("daisyflow cancel $(ls $DAISYFLOW_HOME/runs)"));
    box.check_none_is_left();
}

TEST_CASE("gpu: a healthy GPU has a clean inventory and burns in beside the CPU") {
    Sandbox box;
    for (const char* name : {"LD_LIBRARY_PATH", "OCL_ICD_VENDORS", "CUDA_VISIBLE_DEVICES"}) {
        if (!variable(name).empty()) box.environment[name] = variable(name);
    }
    if (skip_unless(has_nvidia_gpu(), "gpu")) return;
    box.write("check.yaml", R"(
steps:
  run:
    inventory: {kernel: inventory}
    triad: {kernel: stream, with: {device: "gpu:all"}}
    burn-in: {kernel: burn_in, with: {duration: 15s}}
)");
    const json report =
        box.run("daisyflow validate --local --workflow check.yaml --json").document();
    INFO(report["nodes"].dump());
    CHECK(report["nodes"][0]["verdict"] != "failed");
    CHECK(report["nodes"][0]["checks"]["triad"]["verdict"] == "passed");
    CHECK(report["cases"][0]["features"].contains("cuda:0.vbios"));
    CHECK(parts_of(report["cases"][1]).starts_with("cuda:0 passed"));
    CHECK(parts_of(report["cases"][2]) == "cpu passed, " + parts_of(report["cases"][1]));
    const json& gpu = report["cases"][2]["parts"][1];
    CHECK(value_of(gpu, "sag") < 0.1);
    CHECK(value_of(gpu, "overheated") == 0);
    CHECK(value_of(gpu, "temperature") > 20);
    CHECK(value_of(gpu, "power") > 5);
    CHECK(gpu["metrics"]["flops_sp"]["samples"].size() <= 100);
}

}  // namespace daisyflow::test
