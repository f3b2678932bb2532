#include "worker/mpi/singleton_rank_detection.h"

#include <fmt/core.h>

#include <algorithm>

namespace daisyflow {
namespace {

// Returns the number in an error about too many matches, or 0 for any other error.
std::size_t matches_in(const std::string& output_error) {
    std::size_t matches = 0;
    Pattern(R"((\d+) times in)").for_each_match(output_error, [&](std::string_view count) {
        matches = static_cast<std::size_t>(parse_number(count).value_or(0));
    });
    return matches;
}

std::string describe_copies(const Repetition& repetition) {
    return fmt::format(
        "each of the {0} ranks seems to have printed the figure, so {1} may have started {0} "
        "copies of one rank each; {2}",
        repetition.ranks, repetition.launcher,
        repetition.launcher == "srun"
            ? "give srun the --mpi that the program's MPI needs (see `srun --mpi=list`)"
            : "use the launcher of the MPI that the program was built with");
}

bool is_printed_by_each(Extraction wanted, std::size_t ranks, const CapturedStreams& captured,
                        const OutputReader::Files& files) {
    using From = Extraction::From;
    wanted.match = Extraction::Match::only;
    const auto fits = [&](const auto& content) {
        try {
            const auto bytes = content();
            const PrintedText text(bytes);
            static_cast<void>(Extractor(wanted).read({&text}, "the output"));
            return false;
        } catch (const BadOutput& error) {
            return matches_in(error.what()) == ranks;
        }
    };
    if (wanted.from == From::file) {
        return std::ranges::any_of(files, [&](const auto& file) {
            return fits([&] { return file.second.fresh_content(false); });
        });
    }
    return fits([&] {
        return (wanted.from == From::errors ? "" : captured.output.text) + '\n' +
               (wanted.from == From::output ? "" : captured.errors.text);
    });
}

}  // namespace

std::string with_ranks_as_cause(const std::string& output_error, const Repetition& repetition) {
    const std::size_t matches = matches_in(output_error);
    if (repetition.ranks < 2 || matches == 0 || matches % repetition.ranks != 0)
        return output_error;
    return describe_copies(repetition) +
           ". Only if every rank is meant to print it: " + output_error;
}

Pairs notes_on_singleton_ranks(const Benchmark& benchmark, const Repetition& repetition,
                               const CapturedStreams& captured, const OutputReader::Files& files) {
    Pairs notes;
    for (const Extraction& wanted : benchmark.extract) {
        if (repetition.ranks < 2 || wanted.match == Extraction::Match::only ||
            !is_printed_by_each(wanted, repetition.ranks, captured, files))
            continue;
        notes.emplace_back(
            wanted.name, describe_copies(repetition) + ", unless every rank is meant to print it");
    }
    return notes;
}

}  // namespace daisyflow
