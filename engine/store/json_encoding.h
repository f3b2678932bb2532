// Stores the model's structs as JSON under their members' names, so renaming a member changes the
// format. The stored runs in tests/end_to_end detect that. The decoders throw SystemError.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_streaming.h"
#include "model/run_plan.h"
#include "model/run_records.h"
#include "model/run_report.h"
#include "model/schedule.h"

namespace daisyflow {

// One line of a worker's record file.
struct TaskRecord {
    enum class Kind { start, begin, result, exit };
    Kind kind = Kind::start;
    std::size_t batch = 0;
    std::size_t task = 0;
    JobPurpose purpose = JobPurpose::measure;
    std::size_t index = 0;  // of the build or case
    std::string id;         // of the same, for a person who reads the file
    std::string job;
    std::string node;
    std::optional<Result> result;
    std::optional<WorkerExit> exit;

    // A digest of the result's libraries. A file has each list only in the first record with it.
    std::string library_list;
};

// Returns one line with its newline. A plan's cases are not part of its line.
template <typename Stored>
[[nodiscard]] std::string encode(const Stored& value);
[[nodiscard]] std::string encode(const Case& one);

// `file` is for the error message. Throws InputError if the text is of a newer format.
template <typename Stored>
[[nodiscard]] Stored decode(std::string_view text, const std::string& file);

// Returns nothing if the file does not exist.
template <typename Stored>
[[nodiscard]] std::optional<Stored> read_stored(const Path& file) {
    const auto text = read_if_present(file);
    return text ? std::optional(decode<Stored>(*text, file)) : std::nullopt;
}

// An evaluation grows with the run, so it is written and read one case at a time.
void encode(const Evaluation& evaluation, const Sink& sink);
[[nodiscard]] std::optional<Evaluation> read_stored_evaluation(const Path& file);

}  // namespace daisyflow
