// Compares the inventories of made-up nodes with partitions.yaml and Slurm's record.
#include "validation/inventory/expected_hardware_check.h"
#include "base/text.h"
#include "hardware/model_name_matching.h"
#include "site/partitions_file.h"
#include "site/partitions_from_slurm.h"
#include "site/processor_specifications.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;

Site site_of(const std::string& text, const std::string& error = "") {
    Diagnostics diagnostics("partitions.yaml");
    Site site = read_site(parse_yaml(text, diagnostics), diagnostics);
    CHECK(diagnostics.failed() == !error.empty());
    if (!error.empty()) CHECK_HAS(join(diagnostics.errors(), "\n"), error);
    return site;
}

ExpectedHardware expected_hardware_of(const std::string& keys) {
    return site_of("partitions: {p: {" + keys + "}}").partitions.at(0).outfit;
}

Pairs operator+(Pairs features, const Pairs& more) {
    for (const auto& [name, value] : more) assign(features, name, value);
    return features;
}

Pairs node(const char* architecture, const char* cpu, const char* design, int cores, int threads) {
    return {{"architecture", architecture},
            {"cpu", cpu},
            {"cpu.design", design},
            {"cores", std::to_string(cores)},
            {"threads", std::to_string(threads)},
            {"memory", "386500 MiB"}};
}

Pairs epyc() {
    return node("x86_64", "AMD EPYC 9554 64-Core Processor", "AuthenticAMD 25 17", 64, 128);
}

Pairs gpus(const std::string& name, int count) {
    Pairs features;
    for (int i = 0; i < count; ++i) features.emplace_back("cuda:" + std::to_string(i), name);
    return features;
}

InventoryFindings check(const Pairs& features, const ExpectedHardware& expected = {},
                        const ClusterNode* record = nullptr) {
    return check_inventory({.features = features}, expected, record, shipped_specifications());
}

// "F" for each fault, "W" for each warning and "U" for what is untested, each with its text.
std::string findings_of(const Pairs& features, const std::string& keys = "",
                        const ClusterNode* record = nullptr) {
    const InventoryFindings found = check(features, expected_hardware_of(keys), record);
    Strings lines;
    for (const auto& line : found.faults) lines.push_back("F " + line);
    for (const auto& line : found.warnings) lines.push_back("W " + line);
    for (const auto& line : found.untested) lines.push_back("U " + line);
    return join(lines, "\n");
}

}  // namespace

TEST_CASE("inventory: a healthy node of each shipped partition has no findings") {
    const Pairs npus{{"npu:0", "Tenstorrent Wormhole n150"}, {"npu:1", "Axelera Metis"}};
    const Named<Pairs> nodes{
        {"bellis4", node("aarch64", "Raspberry Pi 4 Model B Rev 1.5", "0x41 0xd08", 4, 4) +
                        Pairs{{"npu:0", "Coral Edge TPU"}}},
        {"bellis5", node("aarch64", "Raspberry Pi 5 Model B Rev 1.0", "0x41 0xd0b", 4, 4) +
                        Pairs{{"npu:0", "Hailo-8L"}}},
        {"tansy",
         node("aarch64", "NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super",
              "0x41 0xd42", 6, 6) +
             gpus("Orin", 1)},
        {"zinnia", epyc() + gpus("NVIDIA A16", 4) + npus},
        {"chamomile",
         node("x86_64", "INTEL(R) XEON(R) SILVER 4516Y+", "GenuineIntel 6 207", 24, 48) +
             gpus("NVIDIA A10", 1) + npus},
        {"aster", node("aarch64", "", "0x41 0xd0c", 128, 128) + gpus("NVIDIA L4", 1) + npus}};
    const Site site = site_of(read_file(source_dir / "partitions.yaml"));
    REQUIRE(site.partitions.size() == nodes.size());
    for (const Partition& partition : site.partitions) {
        for (const auto& one : nodes) {
            const std::string& name = one.first;
            INFO(name, " in ", partition.name);
            const InventoryFindings found = check(one.second, partition.outfit);
            CHECK(found.faults.empty() == (name == partition.name));
            if (name == partition.name)
                CHECK(join(found.warnings, "") + join(found.untested, "") == "");
        }
    }
}

TEST_CASE("inventory: a healthy node passes against what is drafted from Slurm") {
    const Named<Pairs> kinds{
        {"gpu:a16:4(S:0)", gpus("NVIDIA A16", 4)},
        {"gpu:a16:2", gpus("NVIDIA A16", 4)},
        {"gpu:4", gpus("NVIDIA A16", 4)},
        {"gpu:nvidia_h100_80gb_hbm3:2,shard:8", gpus("NVIDIA H100 80GB HBM3", 2)},
        {"gpu:a100_80gb:1", gpus("NVIDIA A100-SXM4-80GB", 1)},
        {"gpu:rtx3090:1", gpus("NVIDIA GeForce RTX 3090", 1)},
        {"gpu:tesla:1", gpus("NVIDIA A10", 1)},
        {"gpu:ampere:1", gpus("NVIDIA A10", 1)},
        {"gpu:1g.10gb:7", gpus("NVIDIA A100 80GB PCIe", 1)},
        {"gpu:mi250:1", {{"opencl:0", "AMD Instinct MI250X"}}},
        {"gpu:l40s:1", {{"gpu:0", "NVIDIA GPU 10de:26b9"}}}};
    for (const auto& kind : kinds) {
        for (const auto& shape : {std::pair(128, 2), {128, 1}, {64, 2}, {64, 1}}) {
            INFO(kind.first, " ", shape.first, " ", shape.second);
            const ClusterNode record{"n",          "x86_64",         shape.first,
                                     shape.second, 386500ULL << 20U, kind.first};
            const Site site = site_of(draft_partitions_file(
                {.name = "c", .partitions = {{.name = "p", .nodes = {record}}}}));
            CHECK(join(check(epyc() + kind.second, site.partitions.at(0).outfit, &record).faults,
                       "") == "");
        }
    }
}

TEST_CASE("inventory: less than stated fails and more only warns") {
    CHECK(findings_of(epyc() + Pairs{{"cores", "62"}}, "cores: 64") ==
          "F 62 cores, where partitions.yaml has 64");
    CHECK(findings_of(epyc(), "cores: 32") == "W 64 cores, where partitions.yaml has 32");
    CHECK(findings_of(epyc(), "architecture: arm64") ==
          "F it is x86_64, where partitions.yaml has arm64");
    CHECK(findings_of(epyc(), "architecture: amd64, memory: 384GiB").empty());
    CHECK(findings_of(epyc(), "memory: 384GB").empty());
    CHECK(findings_of(epyc() + Pairs{{"memory", "370400 MiB"}}, "memory: 384GiB") ==
          "F 361.7 GiB of memory, where partitions.yaml has 384.0 GiB");
    CHECK(findings_of(epyc() + Pairs{{"memory", "1845 MiB"}}, "memory: 2GiB").empty());
    CHECK(findings_of(epyc() + Pairs{{"memory", "7620 MiB"}}, "memory: 8GiB").empty());
    CHECK_HAS(findings_of(epyc(), "memory: 192GiB"), "W 377.4 GiB of memory");
    const ClusterNode record{"n", "x86_64", 256, 2, 768 * gibibyte, "gpu:a10:2"};
    CHECK(findings_of(epyc() + gpus("NVIDIA A10", 1), "cores: 128", &record) ==
          "F 64 cores, where partitions.yaml has 128\n"
          "F 128 hardware threads, where Slurm has 256 CPUs\n"
          "F 377.4 GiB of memory, where Slurm has 768.0 GiB\n"
          "F 1 GPU, where Slurm has 2");
    CHECK(findings_of({}) == "U the inventory: none was taken");
}

TEST_CASE("inventory: a CPU is another model only where that is certain") {
    const auto compare = [](const char* stated, const CpuIdentity& cpu) {
        return compare_cpu(stated, cpu, shipped_specifications());
    };
    const CpuIdentity genoa{"AMD EPYC 9354 32-Core Processor", "AuthenticAMD 25 17"};
    CHECK(compare("2x AMD EPYC 9354 (32 cores)", genoa) == NameMatch::same);
    CHECK(compare("Zen 4", genoa) == NameMatch::same);
    CHECK(compare("AMD EPYC 9554", genoa) == NameMatch::different);
    CHECK(compare("EPYC 9004", genoa) == NameMatch::unknown);
    CHECK(compare("Genoa", genoa) == NameMatch::unknown);
    CHECK(compare("AMD EPYC 9554", {"AMD EPYC", "AuthenticAMD 25 17"}) == NameMatch::unknown);
    CHECK(compare("Xeon E5-2697 v3", {"Intel(R) Xeon(R) CPU E5-2697 v4 @ 2.30GHz",
                                      "GenuineIntel 6 79"}) == NameMatch::different);
    CHECK(compare("Cortex-A78 (Jetson Orin Nano Super)",
                  {"NVIDIA Jetson Orin Nano Developer Kit", "0x41 0xd42"}) == NameMatch::unknown);
}

TEST_CASE("inventory: accelerators are counted by their models") {
    CHECK(findings_of(epyc(), "accelerators: [NVIDIA A10]") ==
          "F no NVIDIA A10: partitions.yaml names 1");
    CHECK(findings_of(epyc() + gpus("NVIDIA A100-PCIE-40GB", 1), "accelerators: [NVIDIA A10]") ==
          "F no NVIDIA A10: partitions.yaml names 1\n"
          "W 1 more NVIDIA A100-PCIE-40GB than partitions.yaml names");
    CHECK(findings_of(epyc() + gpus("NVIDIA A16", 3), "accelerators: [NVIDIA A16]") ==
          "F only 3 NVIDIA A16: partitions.yaml names 1, with 4 GPUs");
    CHECK(findings_of(epyc(), "accelerators: [{model: Axelera Metis, state: bring-up}]") ==
          "W no Axelera Metis: partitions.yaml names 1, being brought up");
    CHECK(findings_of(epyc(), "accelerators: [Graphcore C600]") ==
          "U presence of Graphcore C600: daisyflow cannot recognise this model");
    const ClusterNode record{.gres = "gpu:1"};
    CHECK(findings_of(epyc(), "accelerators: [{model: NVIDIA L4, state: bring-up}]", &record) ==
          "W no NVIDIA L4: partitions.yaml names 1, being brought up\nW no GPU, where Slurm has 1");
    CHECK(findings_of(
              epyc() + Pairs{{"cpu", "NVIDIA Jetson Orin Nano"}, {"cuda.absent", "no toolkit"}},
              "accelerators: [NVIDIA Orin Nano Super]") ==
          "U presence of NVIDIA Orin Nano Super: no toolkit");

    const Pairs metis = epyc() + Pairs{{"npu:0", "Axelera Metis"}, {"npu:0.trouble", "none"}};
    CHECK(findings_of(metis, "accelerators: [Metis]") ==
          "F Axelera Metis has no working driver: none");
    CHECK(findings_of(metis, "accelerators: [{model: Metis, state: bring-up}]").starts_with("W "));
    CHECK(findings_of(metis).starts_with("W "));
}

TEST_CASE(
    "inventory: a NUMA domain with a module less fails and one without cores does not count") {
    const Pairs domains = epyc() + Pairs{{"numa:0.cpus", "0-31"},  {"numa:0.memory", "191100 MiB"},
                                         {"numa:1.cpus", "32-63"}, {"numa:1.memory", "193500 MiB"},
                                         {"numa:2.cpus", "none"},  {"numa:2.memory", "65536 MiB"}};
    CHECK(findings_of(domains).empty());
    CHECK(findings_of(domains + Pairs{{"numa:1.memory", "177400 MiB"}}) ==
          "F NUMA domain 1 has 173.2 GiB of memory, where domain 0 has 186.6 GiB: is a DIMM "
          "missing?");
}

TEST_CASE("inventory: only the InfiniBand ports that are stated must be active and at their rate") {
    const Pairs ports = epyc() + Pairs{{"mlx5_0:1.port", "active"},
                                       {"mlx5_0:1.rate", "100 Gb/s"},
                                       {"mlx5_1:1.port", "down"}};
    CHECK(findings_of(ports).empty());
    CHECK(findings_of(ports, "infiniband: {rate: 100 Gb/s}").empty());
    CHECK(
        findings_of(ports, "infiniband: {ports: 1, rate: 200}") ==
        "F 0 active InfiniBand ports of 200 Gb/s, where partitions.yaml has 1: mlx5_0 port 1 runs "
        "at 100 Gb/s, mlx5_1 port 1 is down");
    CHECK_HAS(findings_of(epyc(), "infiniband: {ports: 2}"), "has 2: it has no adapter");
    CHECK(findings_of(ports + Pairs{{"mlx5_0:1.port", "init"}})
              .starts_with("W no InfiniBand port is active"));
    site_of("partitions: {p: {infiniband: {rate: 25 GB/s}}}", "in gigabits");
    site_of("partitions: {p: {infiniband: 200}}", "infiniband");
}

TEST_CASE("inventory: versions are named alike on like nodes whatever the order of their GPUs") {
    const Pairs common = epyc() + gpus("NVIDIA A10", 2) +
                         Pairs{{"bios", "2.1"},
                               {"cuda:0.driver", "580.1"},
                               {"cuda:1.driver", "580.1"},
                               {"cuda:0.address", "0000:3b:00.0"},
                               {"mlx5_0:1.port", "active"},
                               {"mlx5_0:1.rate", "200 Gb/s"},
                               {"mlx5_0.firmware", "20.39"}};
    const Pairs versions =
        check(common + Pairs{{"cuda:0.vbios", "B"}, {"cuda:1.vbios", "A"}}).versions;
    CHECK(versions == Pairs{{"NVIDIA driver", "580.1"},
                            {"VBIOS of NVIDIA A10", "A; B"},
                            {"rate of mlx5_0 port 1", "200 Gb/s"},
                            {"firmware of mlx5_0", "20.39"},
                            {"BIOS", "2.1"}});
    CHECK(versions == check(common + Pairs{{"cuda:0.vbios", "A"}, {"cuda:1.vbios", "B"}}).versions);
}

}  // namespace daisyflow::test
