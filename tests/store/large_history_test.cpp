// Histories and evaluations that are written and read in parts.
#include <cstdlib>

#include "base/error.h"
#include "store/history_files.h"
#include "store/json_encoding.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("a history is written in parts, and read for some cases over at least ten runs") {
    const test::Scratch home;
    ::setenv("DAISYFLOW_HOME", home.path().c_str(), 1);
    const HistoryKey history_key{"project", "workflow", "main"};
    const Strings ids{"a", "b\t\\", "c"};
    for (int run = 10; run < 25; ++run) {
        add_to_history(history_key, {std::to_string(run), 5}, ids.size(), [&](std::size_t part) {
            return History{
                .contexts = {{{"node", "of " + ids[part]}}},
                .series = {{{ids[part], "runtime"}, Better::lower, true, {{1.0 * run}}}}};
        });
    }
    Strings warnings;
    const History history =
        read_history(history_key, {.most_bytes = 1, .cases = {{ids[1], ids[2]}}}, warnings);
    CHECK(warnings.empty());
    REQUIRE(history.series.size() == 2);
    for (const Series& series : history.series) {
        REQUIRE(series.points.size() == 10);
        CHECK(series.points[0].value == 15);
        CHECK(value_in(history.contexts.at(series.points[0].context), "node") ==
              "of " + series.key.case_id);
    }
    CHECK(history.series[0].key.case_id == ids[1]);

    // A damaged name in the first file hides none of the others.
    for (const auto& entry : std::filesystem::recursive_directory_iterator(home.path())) {
        if (entry.path().filename() == "10.tsv")
            replace_file(entry.path(), "daisyflow-history\t1\tprojXct\tworkflow\tmain\t5\n");
    }
    CHECK(list_history_keys("workflow").at(0).project == "project");
    ::unsetenv("DAISYFLOW_HOME");
}

TEST_CASE("a stored evaluation is read back case by case") {
    const test::Scratch folder;
    const Path file = folder.path() / "judgement.json";
    CHECK_FALSE(read_stored_evaluation(file).has_value());
    const MetricChange worse{
        .metric = "runtime", .finding = ChangeKind::regressed, .culprits = {.also_changed = {"x"}}};
    const Evaluation evaluation{{{}, {worse, {.metric = "energy"}}, {}},
                                {"careful"},
                                ValidationResult{.checks = {"stream"}}};
    replace_file_with(file, [&](const Sink& sink) { encode(evaluation, sink); });
    const Evaluation read = read_stored_evaluation(file).value();
    REQUIRE(read.assessments.size() == 3);
    REQUIRE(read.assessments[1].size() == 2);
    CHECK(read.assessments[1][0].finding == ChangeKind::regressed);
    CHECK(read.assessments[1][0].culprits.also_changed == Strings{"x"});
    CHECK(read.warnings == evaluation.warnings);
    CHECK(read.nodes.value().checks == Strings{"stream"});

    folder.write("judgement.json", R"({"nodes": {"checks": [], "nodes": [{"marks": [{}]}]}})");
    CHECK_THROWS_AS(static_cast<void>(read_stored_evaluation(file)), SystemError);
}

}  // namespace daisyflow
