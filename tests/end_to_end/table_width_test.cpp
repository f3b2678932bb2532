// Every command's tables fit the width of the output, for the shipped workflows and for a sweep
// with long names, wide characters and a dozen metrics.
#include <fmt/core.h>

#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* sweep = R"yaml(
name: a-nightly-sweep-of-the-pressure-solver-on-every-mesh-and-decomposition
on: {schedule: [{cron: "0 2 * * 1,2,3,4,5", timezone: America/Argentina/Buenos_Aires}]}
steps:
  run:
    incompressible-pressure-solver:
      command: for i in 1 2 3 4 5 6 7 8 9; do echo "m$i $((i * 1111 + ranks))"; done
      matrix:
        preconditioner: [algebraic_multigrid_v_cycle, incomplete_cholesky_level_2]
        decomposition: [recursive_coordinate_bisection, 递归坐标二分法与空间填充曲线]
        mesh: [wing_body_junction_1200k_cells]
        ranks: [1, 2]
      baseline: {ranks: 1}
      measurements: 3
      metrics: [cpu_time, max_rss, energy]
      primary: cell_updates_per_second
      extract:
        cell_updates_per_second: {regex: 'm1 (\d+)', better: higher}
        pressure_iterations: {regex: 'm2 (\d+)', better: lower}
        momentum_iterations: {regex: 'm3 (\d+)', better: lower}
        halo_exchange_time: {regex: 'm4 (\d+)', unit: s, better: lower}
        matrix_assembly_time: {regex: 'm5 (\d+)', unit: s, better: lower}
        preconditioner_setup_time: {regex: 'm6 (\d+)', unit: s, better: lower}
        checkpoint_bandwidth: {regex: 'm7 (\d+)', unit: MB/s, better: higher}
        final_residual: {regex: 'm8 (\d+)', better: lower}
        load_imbalance: {regex: 'm9 (\d+)', better: lower}
)yaml";

// Sentences are not wrapped in a pipe. A table's row differs from them by the two spaces between
// its columns, which commands to paste and the paths of logs also have before them.
void check_width(const Sandbox& box, const std::string& arguments, bool runs_cases = false) {
    for (const std::string columns : {"", "80"}) {
        const Ran ran =
            box.run(fmt::format("COLUMNS={} daisyflow {} >$T/printed", columns, arguments));
        INFO(arguments, " with COLUMNS=", columns, "\n", ran.err,
             read_file(box.root() / "printed"));
        // The sandbox has no Slurm, which `doctor` counts as a fault.
        CHECK(ran.status <= (arguments == "doctor" ? 3 : 1));
        const int widest = std::stoi(box.must(
            "grep '  ' $T/printed | grep -vE '^ +(daisyflow|scontrol|log:) ' | LC_ALL=C.UTF-8 wc "
            "--max-line-length"));
        CHECK(widest <= (columns.empty() ? 100 : 80));
        if (runs_cases) break;
    }
}

}  // namespace

TEST_CASE("the tables of a sweep with long names and many metrics fit the width") {
    const Sandbox box;
    box.write("sweep.yaml", sweep);
    check_width(box, "submit --local --dry-run sweep.yaml");
    check_width(box, "submit --local sweep.yaml", true);
    const std::string first = box.must("ls $DAISYFLOW_HOME/runs");
    box.must("daisyflow submit --local sweep.yaml; daisyflow schedule add --local sweep.yaml");
    for (const std::string& arguments : Strings{"report", "wait", "list", "schedule list",
                                                "history --all sweep.yaml", "compare " + first})
        check_width(box, arguments);

    const std::string report = box.must("daisyflow report");
    for (const char* number : {"1112", "1113", "2223", "3335", "8889", "10001"})
        CHECK_HAS(report, number);
    CHECK_HAS(split(report, "\n").at(0), "; mesh: wing_body_junction_1200k_cells; ");
    CHECK(box.must("daisyflow report | grep '  '").find("wing_body") == std::string::npos);
    CHECK_HAS(box.must("COLUMNS=1000 daisyflow report"), "ranks=2]@local  passed ");

    // On a terminal the width is the terminal's, and sentences fit it too. Paths and ids stay
    // whole.
    const std::string on_terminal = box.must(
        "script -qec 'stty cols 72; daisyflow report' /dev/null | tr -d '\\r' | "
        "grep -v \"$DAISYFLOW_HOME\\|report.html\\|@local\" | LC_ALL=C.UTF-8 wc --max-line-length");
    CHECK(std::stoi(on_terminal) <= 72);
    CHECK(std::stoi(on_terminal) > 60);
}

TEST_CASE("the tables of the shipped workflows and of the stored runs fit the width") {
    Sandbox box;
    box.environment["SOURCE"] = source_dir;
    box.must(
        "cp $SOURCE/workflows/* .; mkdir -p $DAISYFLOW_HOME/runs\n"
        "cp -r $SOURCE/tests/end_to_end/{,validation-}format-1/* $DAISYFLOW_HOME/runs");
    for (const char* run : {"20261225-131556-3982", "20261226-091332-a32d"})
        check_width(box, std::string("report ") + run);
    for (const char* workflow : {"quickstart.yaml", "gpu.yaml --only flops --only link"}) {
        check_width(box, std::string("submit --local ") + workflow, true);
        check_width(box, "report");
    }
}

TEST_CASE("the tables of the commands that need no run fit the width") {
    Sandbox box;
    box.environment["SOURCE"] = source_dir;
    box.must(
        "cp $SOURCE/partitions.yaml .\n"
        "echo night,$(printf 'a_long_series_name_%.0s' {1..8}) >series.csv\n"
        "for i in {10..49}; do echo night-$i,$((i < 30 ? 100 : 150)); done >>series.csv");
    for (const char* arguments : {"metrics", "kernels", "peak", "peak 'Xeon E5-2697 v3'",
                                  "partitions", "devices", "doctor", "changes series.csv"})
        check_width(box, arguments);
}

}  // namespace daisyflow::test
