#include "worker/output_reader.h"

#include <fmt/core.h>

#include <set>

#include "worker/stage.h"

namespace daisyflow {
namespace {

// So that $ matches at the end of a line that was written the Windows way.
void drop_carriage_returns(std::string& text) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i];
    }
    text.resize(kept);
}

std::string_view whole(const Transcript& transcript) {
    if (!transcript.overflowed) return transcript.text;
    throw BadOutput(
        fmt::format("the command printed more than the {} MiB that are searched; have it print "
                    "less, or extract from a file",
                    Transcript::most_bytes >> 20U));
}

}  // namespace

OutputReader::OutputReader(const CaseScripts& scripts, Execution& execution)
    : scripts_(scripts),
      benchmark_(scripts.benchmark()),
      execution_(execution),
      extractors_(benchmark_.extract.begin(), benchmark_.extract.end()),
      required_(benchmark_.required_output.begin(), benchmark_.required_output.end()) {}

Named<double> OutputReader::figures(const Script& script, const Transcripts& transcripts,
                                    const Files& files) const {
    Named<double> found;
    for (const Extractor& extractor : extractors_)
        found.emplace_back(extractor.extraction().name,
                           extract(extractor, script, transcripts, files));
    return found;
}

Path OutputReader::file_of(const Extraction& extraction, const Script& script) const {
    return scripts_.on_host(
        (script.directory / expand_strictly("file", extraction.file, script.environment))
            .lexically_normal());
}

OutputReader::Files OutputReader::guard_files(const Script& script) const {
    // Claimed in sorted order, so that two runs cannot each hold what the other waits for.
    std::set<Path> paths;
    for (const Extraction& extraction : benchmark_.extract) {
        if (extraction.from == Extraction::From::file) paths.insert(file_of(extraction, script));
    }
    Files files;
    for (const Path& path : paths)
        files.try_emplace(path, path, scripts_.is_private(path), execution_);
    return files;
}

void OutputReader::check(Transcripts& transcripts) const {
    drop_carriage_returns(transcripts.output.text);
    drop_carriage_returns(transcripts.errors.text);
    for (std::size_t i = 0; i < required_.size(); ++i) {
        if (required_[i].found_in(transcripts.output.text) ||
            required_[i].found_in(transcripts.errors.text))
            continue;
        static_cast<void>(whole(transcripts.output));
        static_cast<void>(whole(transcripts.errors));
        throw BadOutput(
            fmt::format("the expected output '{}' was not printed", benchmark_.required_output[i]));
    }
}

double OutputReader::extract(const Extractor& extractor, const Script& script,
                             const Transcripts& transcripts, const Files& files) const {
    using From = Extraction::From;
    const From from = extractor.extraction().from;
    if (from == From::output) return extractor.read({whole(transcripts.output)}, "standard output");
    if (from == From::errors) return extractor.read({whole(transcripts.errors)}, "standard error");
    if (from == From::both)
        return extractor.read({whole(transcripts.output), whole(transcripts.errors)}, "the output");
    const Path file = file_of(extractor.extraction(), script);
    std::string content =
        files.at(file).fresh_content(extractor.extraction().match == Extraction::Match::first);
    drop_carriage_returns(content);
    return extractor.read({content}, file);
}

}  // namespace daisyflow
