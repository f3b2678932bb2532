// Reads what one repetition of a command printed or wrote, as `extract` and `expect` ask.
#pragma once

#include <map>
#include <vector>

#include "metrics/output.h"
#include "worker/case_scripts.h"
#include "worker/figure_file.h"

namespace daisyflow {

class OutputReader {
public:
    using Files = std::map<Path, FigureFile>;

    OutputReader(const CaseScripts& scripts, Execution& execution);

    // Whether anything is read at all, so that the command's output has to be kept.
    [[nodiscard]] bool needs_output() const { return !extractors_.empty() || !required_.empty(); }

    // Called before a repetition. The result must live until its figures have been read.
    [[nodiscard]] Files guard_files(const Script& script) const;

    // Prepares the output for searching, and checks it against `expect`. Throws BadOutput.
    void check(Transcripts& transcripts) const;

    // The figures under `extract`, from output that has been checked. Throws BadOutput.
    [[nodiscard]] Named<double> figures(const Script& script, const Transcripts& transcripts,
                                        const Files& files) const;

private:
    [[nodiscard]] Path file_of(const Extraction& extraction, const Script& script) const;
    [[nodiscard]] double extract(const Extractor& extractor, const Script& script,
                                 const Transcripts& transcripts, const Files& files) const;

    const CaseScripts& scripts_;
    const Benchmark& benchmark_;
    Execution& execution_;
    std::vector<Extractor> extractors_;
    std::vector<Pattern> required_;
};

}  // namespace daisyflow
