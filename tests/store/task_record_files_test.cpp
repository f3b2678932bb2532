#include "store/task_record_files.h"
#include "base/error.h"
#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

std::string result_line(std::size_t index) {
    return encode(TaskRecord{.kind = TaskRecord::Kind::result,
                             .index = index,
                             .result = Result{.status = Status::passed,
                                              .tail = "two\nlines}",
                                              .metrics = {{.key = "runtime", .value = 0.1}}}});
}

}  // namespace

TEST_CASE("a record file cut at any byte gives its complete records, and the rest later") {
    const test::Scratch scratch;
    const RunDirectory directory(scratch.path());
    make_directories(directory.records());
    const std::string first = result_line(0);
    const std::string whole = first + result_line(1);
    const Path file = directory.records() / "a.jsonl";
    for (std::size_t cut = 0; cut < whole.size(); ++cut) {
        CAPTURE(cut);
        remove_tree(file);
        const Descriptor writer = open_for_append(file);
        writer.write_all(whole.substr(0, cut), "");
        RunRecords records;
        RecordReader reader;
        reader.read_new(directory, records);
        REQUIRE(records.attempts["a"].results.size() == (cut < first.size() ? 0 : 1));
        writer.write_all(whole.substr(cut), "");
        reader.read_new(directory, records);
        REQUIRE(records.attempts["a"].results.at(1).metrics.at(0).value.value() == 0.1);
    }
}

TEST_CASE("a damaged record affects no other, and a hole is read again") {
    const test::Scratch scratch;
    const RunDirectory directory(scratch.path());
    scratch.write("records/a.jsonl", "{\"kind\n[1]\n" + result_line(0) +
                                         std::string(result_line(1).size(), '\0') + result_line(2));
    RunRecords records;
    RecordReader reader;
    reader.read_new(directory, records);
    CHECK(records.attempts["a"].results.size() == 1);
    scratch.write("records/a.jsonl",
                  "{\"kind\n[1]\n" + result_line(0) + result_line(1) + result_line(2));
    reader.read_new(directory, records);
    CHECK(records.attempts["a"].results.size() == 3);
}

TEST_CASE("a list of libraries is stored and kept in memory once, however many cases have it") {
    const test::Scratch scratch;
    const RunDirectory directory(scratch.path());
    make_directories(directory.records());
    const std::vector<Pairs> lists{{{"libmpi.so", "12"}}, {{"libmpi.so", "40"}}, {}};
    RecordWriter writer(directory.records() / "a.jsonl");
    for (std::size_t i = 0; i < 9; ++i) {
        writer.append({.kind = TaskRecord::Kind::result,
                       .index = i,
                       .result = Result{.libraries = LibraryList(lists[i % 3])}});
    }
    writer.close();
    CHECK(std::ranges::count(split(read_file(directory.records() / "a.jsonl"), "\""),
                             "libmpi.so") == 2);
    RunRecords records;
    RecordReader().read_new(directory, records);
    const auto& results = records.attempts["a"].results;
    for (std::size_t i = 0; i < 9; ++i) CHECK(results.at(i).libraries.entries() == lists[i % 3]);
    CHECK(&results.at(0).libraries.entries() == &results.at(6).libraries.entries());
}

TEST_CASE("a plan of a newer format is refused") {
    const test::Scratch scratch;
    scratch.write("plan.jsonl", "{\"format\": 2, \"targets\": 7}\n");
    CHECK_THROWS_WITH_AS(
        static_cast<void>(RunDirectory(scratch.path()).read_plan()),
        doctest::Contains("is of format 2, and this daisyflow knows formats up to 1"), InputError);
}

}  // namespace daisyflow
