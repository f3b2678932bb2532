// An MPI program that cannot reach its launcher runs as so many programs of one rank, each of which
// prints the figure.
#pragma once

#include <string>

#include "worker/command/output_reader.h"
#include "worker/command/timed_repetition.h"

namespace daisyflow {

// Puts that cause in front of a complaint about too many matches, where their number fits it.
[[nodiscard]] std::string with_ranks_as_cause(const std::string& output_error,
                                              const Repetition& repetition);

// A note, by name, for each figure with `match: first` or `last` that was printed once per rank.
[[nodiscard]] Pairs notes_on_singleton_ranks(const Benchmark& benchmark,
                                             const Repetition& repetition,
                                             const CapturedStreams& captured,
                                             const OutputReader::Files& files);

}  // namespace daisyflow
