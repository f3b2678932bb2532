// A partition of a real Slurm for `validate`. Its nodes share this machine's cores, so their
// figures are printed.
#pragma once

#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

inline constexpr const char* eight = "aster1,bellis4n[1-2],bellis5n[1-2],chamomile1,tansy1,zinnia1";

// A node's figure is 100 unless $T/NODE holds another; "crash" there fails the command.
inline constexpr const char* site_workflow = R"(
steps:
  run:
    triad:
      command: |
        echo $SLURMD_NODENAME >>$T/measured
        figure=$(cat $T/$SLURMD_NODENAME 2>/dev/null || echo 100)
        [ $figure != crash ] && echo bw $figure
      measurements: 1
      extract: {bw: {regex: 'bw (\S+)', unit: GB/s}}
)";

struct Partition : Sandbox {
    bool start_with(const std::string& workflow = site_workflow) {
        write("site.yaml", workflow);
        write("partitions.yaml", "partitions: {new: {state: planned}}\n");
        return start_cluster("PartitionName=new Nodes=ALL");
    }

    [[nodiscard]] json validate(const std::string& flags, int expected_status) const {
        const Ran ran = run("daisyflow validate new --workflow site.yaml --json " + flags);
        INFO(ran.out, ran.err);
        CHECK(ran.status == expected_status);
        return ran.document();
    }

    [[nodiscard]] std::string state_of(const std::string& node) const {
        return must("sinfo -h -p new -N -o '%T %E' -n " + node);
    }
};

inline const json& find_node(const json& report, const std::string& name) {
    for (const json& node : report.at("nodes")) {
        if (node.at("name") == name) return node;
    }
    throw std::runtime_error("there is no node " + name + " in " + report.dump());
}

inline std::string reasons_of(const json& report, const std::string& name) {
    return join(find_node(report, name).at("reasons"), "\n");
}

}  // namespace daisyflow::test
