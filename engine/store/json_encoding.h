// The stored form of the model's structs: JSON under their members' names. Renaming a member
// therefore changes the format, and tests/end_to_end holds a stored run against that.
// The decoders throw SystemError.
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
    std::string id;         // likewise, for a person who reads the file
    std::string job;
    std::string node;
    std::optional<Result> result;
    std::optional<WorkerExit> exit;
};

// Each gives one line with its newline. A plan's cases are not part of its line.
[[nodiscard]] std::string encode(const Plan& plan);
[[nodiscard]] std::string encode(const Case& one);
[[nodiscard]] std::string encode(const Batch& batch);
[[nodiscard]] std::string encode(const SubmitResult& submission);
[[nodiscard]] std::string encode(const TaskEnd& task_end);
[[nodiscard]] std::string encode(const TaskRecord& record);
[[nodiscard]] std::string encode(const Round& round);
[[nodiscard]] std::string encode(const CancelConditions& conditions);
[[nodiscard]] std::string encode(const RunSummary& summary);
[[nodiscard]] std::string encode(const ValidationResult& nodes);
[[nodiscard]] std::string encode(const Schedule& schedule);
[[nodiscard]] std::string encode(const ScheduledStart& scheduled_start);

// `file` is for the error message. Throws InputError if the text is of a newer format.
template <typename Stored>
[[nodiscard]] Stored decode(std::string_view text, const std::string& file);

// A judgement grows with the run, so it is written and read one case at a time.
void encode(const Evaluation& evaluation, const Sink& sink);
[[nodiscard]] std::optional<Evaluation> read_stored_evaluation(const Path& file);

}  // namespace daisyflow
