#include "base/file_streaming.h"

#include "base/error.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("lines of any length come back as they were written in pieces") {
    const test::Scratch folder;
    const Path file = folder.path() / "lines";
    Strings lines;
    for (const std::size_t length : {0, 1, 65'533, 65'535, 65'536, 0, 200'000, 3})
        lines.emplace_back(length, static_cast<char>('a' + lines.size()));
    replace_file_with(file, [&](const Sink& sink) {
        for (const auto& line : lines) {
            sink(line);
            sink("\n");
        }
        sink("cut short");
    });
    LineReader reader(file);
    Strings read;
    while (const auto line = reader.next()) read.emplace_back(*line);
    CHECK(read == lines);
    CHECK(reader.has_rest());
    CHECK(LineReader(file, 1).next() == "b");
    CHECK_FALSE(LineReader(folder.path() / "absent").next().has_value());
}

TEST_CASE("a file stays as it was if its new content cannot be made") {
    const test::Scratch folder;
    folder.write("report", "good");
    const auto fail = [](const Sink& sink) {
        sink(std::string(100'000, 'x'));
        throw std::bad_alloc();
    };
    CHECK_THROWS_AS(replace_file_with(folder.path() / "report", fail), std::bad_alloc);
    CHECK(read_file(folder.path() / "report") == "good");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

}  // namespace daisyflow
