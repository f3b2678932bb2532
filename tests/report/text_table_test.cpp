// The layout of text tables at a given width.
#include "report/text_table.h"

#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {

TEST_CASE("a table aligns numbers, leaves out empty columns and gives shared values once") {
    const TableColumns columns{
        {"case", Cell::key},    {"unused"}, {"bandwidth (likwid)", Cell::number},
        {"", Cell::annotation}, {"status"}, {"node", Cell::word, Priority::bookkeeping}};
    CHECK(format_table(columns,
                       {{"a", "", "9 GB/s", "±1.0% [1]", "passed", "n1"},
                        {"b", "", "100.5 GB/s", "", "passed", "n1"}},
                       100) ==
          "node: n1\n"
          "case  bandwidth (likwid)    status\n"
          "a         9 GB/s ±1.0% [1]  passed\n"
          "b     100.5 GB/s            passed\n");
}

TEST_CASE("columns that do not fit continue in a table that repeats short keys") {
    const TableColumns columns{{"case", Cell::key},
                               {"runtime", Cell::number},
                               {"operations_per_second", Cell::number, Priority::low},
                               {"memory_volume", Cell::number, Priority::low}};
    CHECK(format_table(columns, {{"a", "1 s", "2 op/s", "3 B"}, {"b", "4 s", "5 op/s"}}, 40) ==
          "case  runtime  operations_per_second\n"
          "a         1 s                 2 op/s\n"
          "b         4 s                 5 op/s\n"
          "\n"
          "case  memory_volume\n"
          "a               3 B\n");
}

TEST_CASE("a long key wraps between its parts, and further tables refer to it by number") {
    const TableColumns columns{
        {"case", Cell::key}, {"runtime", Cell::number}, {"max_rss", Cell::number, Priority::low}};
    CHECK(format_table(columns, {{"solver[method=multigrid,cells=1000000]@zinnia", "1 s", "2 MB"}},
                       40) ==
          "#  case                          runtime\n"
          "1  solver[method=multigrid,          1 s\n"
          "     cells=1000000]@zinnia\n"
          "\n"
          "#  max_rss\n"
          "1     2 MB\n");
}

TEST_CASE("a group that is too wide stands above its rows") {
    const std::string name = "solver[method=multigrid]@zinnia";
    CHECK(format_table({{"case", Cell::group}, {"metric", Cell::key}, {"latest", Cell::number}},
                       {{name, "runtime", "1 s"}, {name, "energy", "20 J"}}, 40) ==
          "  metric   latest\n" + name + "\n  runtime     1 s\n  energy     20 J\n");
}

TEST_CASE("a reason that many rows share is given once") {
    const std::string shared = "this partition has no GPU";
    CHECK(format_table({{"case", Cell::key}, {"why", Cell::reason}},
                       {{"a", shared}, {"b", "too big"}, {"c", shared}, {"d", shared}}, 100) ==
          "case  why\na     see note 1\nb     too big\nc     see note 1\nd     see note 1\n"
          "note 1: this partition has no GPU\n");
    CHECK(format_remarks({{"cuda:0", "no driver"}, {"cpu", "a guess"}, {"cuda:1", "no driver"}}) ==
          "cuda:0, cuda:1: no driver\ncpu: a guess\n");
}

TEST_CASE("wide characters take two columns, and accents none") {
    CHECK(format_table({{"case", Cell::key}, {"n"}}, {{"求解器", "1"}, {"e\u0301", "2"}}, 100) ==
          "case    n\n求解器  1\ne\u0301       2\n");
    CHECK(wrap_line("求解器求解", 5) == Strings{"求解", "器求", "解"});
}

TEST_CASE("at every width a table fits and keeps each number whole") {
    const TableColumns columns{{"case", Cell::key},
                               {std::string(90, 'h'), Cell::number},
                               {"", Cell::annotation},
                               {"remark", Cell::text},
                               {"rate", Cell::number, Priority::low}};
    const std::vector<Strings> rows{{std::string(61, 'x') + "1234567890", "1.234e+09 ns/day",
                                     "±12.5% 98.7% of peak", "from -0.125 to +17.75%", "5678 B/s"}};
    for (std::size_t width = 40; width < 200; ++width) {
        const std::string text = format_table(columns, rows, width);
        INFO(text);
        for (const auto& line : split(text, "\n")) CHECK(display_width(line) <= width);
        for (const char* number :
             {"1234567890", "1.234e+09", "±12.5%", "98.7%", "-0.125", "+17.75%", "5678"})
            CHECK_HAS(text, number);
        CHECK(std::ranges::count(text, 'x') == 61);
    }
}

}  // namespace daisyflow::test
