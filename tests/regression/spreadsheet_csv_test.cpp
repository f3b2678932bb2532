// CSV files as spreadsheets save them, and files that have two readings.
#include "regression/spreadsheet_csv.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

std::string read(const std::string& text) try {
    Strings columns;
    for (const auto& [name, values] : read_sheet(text, "f.csv").columns) {
        std::string& column = columns.emplace_back(name + ":");
        for (const double value : values) column += fmt::format(" {:g}", value);
    }
    return join(columns, " | ");
} catch (const InputError& error) {
    return error.what();
}

}  // namespace

TEST_CASE("a sheet is read as spreadsheets save it") {
    for (const char* text :
         {"day,a,b\n1,1.5,2\n2,,1234.5\n",
          "\xEF\xBB\xBFsep=;\r\nday;a;b\r\n1;1,5;2\r\n\r\n2;#N/A;1.234,5\r\n;;\r\n",
          "Times, by night;;\n;;\nday;a;b\n1;1,5;2\n2;-;1 234,5",
          "Exported,today\nday,a,b\n1,\"1,5\",2\n2,n/a,\"1234,5\"\n",
          "\"\"\t\"a\"\t\"b\"\t\nx\t1.5\t2e0\t\ny\t\t1,234.5\t\n",
          "day,a,commit,b\n1,1.5,abc,2\n2,NaN,def,1234.5\n"}) {
        CAPTURE(text);
        CHECK(read(text) == "a: 1.5 nan | b: 2 1234.5");
    }
    CHECK(read("d;Größe\n1;1,234\n2;2,5\n") == "Größe: 1.234 2.5");
    CHECK(read("d;a\n1;1.234\n2;2.5\n") == "a: 1.234 2.5");
    for (const char* text : {"Results, zinnia\nd,a\n1,2\n", "d,a\n,ms\n1,2\n", "d,a\n,-\n1,2\n",
                             "Exported;2026-01-02\nd;a\n1;2\n"})
        CHECK(read(text) == "a: 2");
    CHECK(read("d,commit,a\n1,ab1,2\n2,123,3\n3,cd2,4\n") == "a: 2 3 4");
    const Pairs faults{{"", "there is no series"},
                       {"d,a\n1,2\n2,1O\n", "f.csv:3: '1O' under 'a' is not a number"},
                       {"d,a\n1,1,5\n", "f.csv:2: this row has more cells"},
                       {"d,a\n1,\"2\n", "f.csv:2: this quote"},
                       {"d;a\n1;1,5\n2;2.5\n3;1,5", "f.csv:3: '2.5'"},
                       {"d,a\n1,2 ms\n", "without their units"}};
    for (const auto& fault : faults) CHECK_HAS(read(fault.first), fault.second);
}

TEST_CASE("the row of names is found below titles, and never taken from the data") {
    for (const char* text : {"Times\n\nHost,zinnia\n\nrun,a\nx,2\n",
                             "Runs,20\nrun,a,\"\",note\nx,2,,text\n", "sep=|\nrun|a\nx|2\n",
                             "run|a\nx|2\n", "run,a\nunit,ms\nx,2\n", "# made by a,b\nd,a\n1,2"}) {
        CAPTURE(text);
        CHECK(read(text) == "a: 2");
    }
    CHECK(read("day,1,2\n1,5,6\n2,7,8\n") == "1: 5 7 | 2: 6 8");
    CHECK(read("run,a\nx,n/a\ny,2\n") == "a: nan 2");
    const Pairs faults{
        {"date,a\n2026-01-01,failed\n2026-01-02,1\n2026-01-03,2\n", "f.csv:2: 'failed' under 'a'"},
        {"commit,a\nabc,failed\ndef,1\nfed,2\n", "f.csv:2: this row holds no number"},
        {"2026-01-01,1.5\n2026-01-02,2.5\n", "f.csv:1: this row could be data"},
        {"2026-01-01,failed\n2026-01-02,2.5\n", "f.csv:1: this row could be data"},
        {"abc,1.5\ndef,2.5\n", "f.csv:1: this row could be data"},
        {"sep=", "f.csv:1: 'sep=' must be followed by one character"},
        {"sep=\nd,a\n1,2\n", "f.csv:1: 'sep='"},
        {"sep=;", "there is no series"},
        {"d,a\n1,2\nGr\xF6\xDF,3\n", "f.csv: line 3 holds the byte \\xf6"}};
    for (const auto& fault : faults) CHECK_HAS(read(fault.first), fault.second);
}

TEST_CASE("a number with two readings is settled by the file, or refused") {
    CHECK(read("d;a;b\n1;1.234;2,5\n") == "a: 1234 | b: 2.5");
    CHECK(read("d,a,b\n1,\"1,234\",2.5\n") == "a: 1234 | b: 2.5");
    CHECK(read("d,a\n1,999\n2,1.001\n") == "a: 999 1.001");
    CHECK(read("d;a\n1;1,001\n") == "a: 1.001");
    for (const char* text : {"d,a\n1,\"1,234\"\n", "d;a\n1;1.001\n2;999\n",
                             "d\ta\n1\t1.001\n2\t999\n", "d;a;b;c;e\n1;1.234;2,5;2,5;2.5\n"}) {
        CAPTURE(text);
        CHECK_HAS(read(text), "f.csv:2: '1");
        CHECK_HAS(read(text), "a decimal mark or a thousands separator");
    }
}

TEST_CASE("a sheet with two possible delimiters, or with mixed percentages, is refused") {
    const std::string rows = "case|n,time\na|1,5\nb|1,6\n";
    CHECK_HAS(read(rows), "f.csv:1: both '|' and ',' could separate the columns");
    CHECK(read("sep=,\n" + rows) == "time: 5 6");
    CHECK(read("d;a\n1;1,5\n2;2,5\n") == "a: 1.5 2.5");
    CHECK_HAS(read("d,a\n1,5%\n2,0.05\n"), "f.csv:3: 'a' mixes percentages and plain numbers");
    CHECK(read("d,a\n1,5%\n2,0\n3,\n4,6%\n") == "a: 5 0 nan 6");
}

TEST_CASE("a sheet that is cut off at any byte is read or refused with its name") {
    const std::string whole = "\uFEFFsep=;\r\nTitle\r\n\"day\";µs\r\n;ms\r\n1;\"1,5\"\r\n2;2\r\n";
    for (std::size_t size = 0; size <= whole.size(); ++size) {
        const std::string result = read(whole.substr(0, size));
        CAPTURE(result);
        CHECK((result.starts_with("f.csv:") || result.starts_with("µs: ")));
    }
}

TEST_CASE("text stays text in a spreadsheet") {
    CHECK(csv_text("a,\"b\"") == R"("a,""b""")");
    for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"})
        CHECK(csv_text(formula).starts_with("\"'"));
}

}  // namespace daisyflow
