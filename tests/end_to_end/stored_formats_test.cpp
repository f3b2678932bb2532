// What an earlier release left behind.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

TEST_CASE("a run and a validation stored in format 1 open whole") {
    for (const std::string folder : {"format-1", "validation-format-1"}) {
        CAPTURE(folder);
        Sandbox box;
        box.environment["STORED"] = source_dir / "tests/end_to_end" / folder;
        box.must("mkdir -p $DAISYFLOW_HOME/runs; cp -r $STORED/* $DAISYFLOW_HOME/runs");
        const json now =
            box.run("daisyflow report --json | sed \"s|$DAISYFLOW_HOME|/home/user/daisyflow|g\"")
                .document()
                .flatten();
        const json then = box.run("cat $STORED/*/report.json").document().flatten();
        CHECK(then.size() > 100);
        for (const auto& field : then.items()) {
            CAPTURE(field.key());
            CHECK(now.at(field.key()) == field.value());
        }
        CHECK(box.run("daisyflow wait").status == 1);
    }
}

TEST_CASE("a history and a schedule stored in format 1 open, and new runs join them") {
    Sandbox box;
    box.environment["STORED"] = source_dir / "tests/end_to_end/home-format-1";
    box.environment["DAISYFLOW_PROJECT"] = "solver";
    box.environment["DAISYFLOW_BRANCH"] = "main";
    // The series must be this machine's.
    box.environment["CPU"] =
        box.submit("steps: {run: {a: {command: 'true'}}}")["cases"][0]["circumstances"]["cpu"];
    box.must(
        "cp -r $STORED/{history,schedules} $DAISYFLOW_HOME; cp $STORED/bench.yaml .\n"
        "sed -i \"s|PROCESSOR|$CPU|g\" $DAISYFLOW_HOME/history/*/*/*/*.tsv; echo 1.5 >time");

    const std::string edit = "sed -i s/solver:/cg:/ bench.yaml";
    const std::string rename = "daisyflow history kept --rename solver=cg";
    SUBCASE("under the same name") {}
    SUBCASE("under a new name") {
        box.must(edit + "; " + rename);
    }
    SUBCASE("under a new name that a run has already used") {
        box.must(edit + "; daisyflow submit --local bench.yaml");
        CHECK(box.run(rename + " --json").document()["not_joined"].empty());
        box.must("daisyflow history kept --drop $(ls $DAISYFLOW_HOME/runs | tail -1)");
    }
    const json report = box.run("daisyflow submit --local --json --confirm bench.yaml").document();
    CHECK(report["cases"][0]["metrics"]["time"]["verdict"] == "unchanged");
    CHECK(report["cases"][0]["metrics"]["time"]["baseline"] == 1.5);

    const json history = box.run("daisyflow history kept --json").document();
    REQUIRE(history["series"].size() == 1);
    CHECK(history["series"][0]["values"] == json{1.002, 0.998, 1, 1.5, 1.5});
    CHECK(history["runs"][3]["accepted"] == true);

    const json schedule = box.run("daisyflow schedule list --json").document()["schedules"][0];
    CHECK(schedule["workflow"] == "kept");
    CHECK(schedule["schedule"][0]["timezone"] == "Europe/Berlin");
}

}  // namespace daisyflow::test
