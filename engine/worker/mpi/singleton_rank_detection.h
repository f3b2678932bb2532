// Detects an MPI program that could not connect to its launcher. It then runs as N independent
// programs of one rank each, and every one of them prints the figure.
#pragma once

#include <string>

#include "worker/command/output_reader.h"
#include "worker/command/timed_repetition.h"

namespace daisyflow {

// Prefixes that cause to an error about too many matches, if their number fits the ranks.
[[nodiscard]] std::string with_ranks_as_cause(const std::string& output_error,
                                              const Repetition& repetition);

// A note, by name, for each figure with `match: first` or `last` that was printed once per rank.
[[nodiscard]] Pairs notes_on_singleton_ranks(const Benchmark& benchmark,
                                             const Repetition& repetition,
                                             const CapturedStreams& captured,
                                             const OutputReader::Files& files);

}  // namespace daisyflow
