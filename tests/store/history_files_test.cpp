// The files of a history, and the names of projects.
#include "store/history_files.h"

#include <cstdlib>

#include "base/error.h"
#include "store/git/checkout_status.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("a history keeps awkward names, and loses only a run that is damaged") {
    const test::Scratch home;
    ::setenv("DAISYFLOW_HOME", home.path().c_str(), 1);
    const HistoryKey history_key{"a\tb", "../w\n", "x\\t"};
    const SeriesKey key{"c[\\n=\t]", "m", "s", "clock", "", "d"};
    for (const std::string run : {"1", "2"})
        add_to_history({history_key,
                        {{run, 5}},
                        {{{"node", "n\n" + run}}},
                        {{key, Better::higher, true, {{0.1, ChangeKind::regressed}}}}});
    CHECK(accept_in_history(history_key, "2"));
    CHECK_FALSE(accept_in_history(history_key, "3"));
    Strings warnings;
    const History history = read_history(history_key, {}, warnings);
    REQUIRE(history.series.size() == 1);
    CHECK(history.series[0].key == key);
    CHECK(history.series[0].better == Better::higher);
    CHECK(history.series[0].points.at(1).value == 0.1);
    CHECK(history.series[0].points.at(1).is_accepted);
    CHECK(history.contexts.at(1) == Pairs{{"node", "n\n2"}});
    CHECK(list_history_keys("../w\n").at(0).branch == history_key.branch);
    CHECK(read_history(history_key, {.before = "2"}, warnings).runs.size() == 1);
    CHECK(warnings.empty());

    Path file;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(home.path()))
        file = entry.path().filename() == "1.tsv" ? entry.path() : file;
    std::string text = read_file(file);
    for (std::size_t size = 0; size < text.size(); size += 3) {
        replace_file(file, text.substr(0, size));
        CHECK(read_history(history_key, {}, warnings).series.at(0).points.size() == 1);
    }
    CHECK_HAS(warnings.at(0), "1.tsv is damaged");
    replace_file(file, text.replace(text.find("\t1\t"), 3, "\t2\t"));
    CHECK_THROWS_AS(static_cast<void>(read_history(history_key, {}, warnings)), InputError);
    ::unsetenv("DAISYFLOW_HOME");
}

TEST_CASE("a project has one name under all its addresses") {
    for (const char* address :
         {"git@GitHub.com:Org/repo.git", "https://github.com/org/repo",
          "https://user:se@cret@github.com/org/repo.git/", "ssh://git@github.com:22/org/repo.git"})
        CHECK(project_name(address) == "github.com/org/repo");
    CHECK(project_name("/srv/a:b/Repo/.git") == "/srv/a:b/Repo");
}

}  // namespace daisyflow
