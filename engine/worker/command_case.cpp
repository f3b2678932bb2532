#include "worker/command_case.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "analysis/statistics.h"
#include "base/time.h"
#include "metrics/output.h"
#include "worker/figure_file.h"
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

class Repeater {
public:
    Repeater(CaseScripts& scripts, Execution& execution, Collection& collection)
        : scripts_(scripts),
          benchmark_(scripts.benchmark()),
          execution_(execution),
          collection_(collection),
          extractors_(benchmark_.extract.begin(), benchmark_.extract.end()),
          required_(benchmark_.required_output.begin(), benchmark_.required_output.end()) {}

    void warm_up(int number) {
        const Script script = scripts_.make(benchmark_.command, fmt::format("warmup-{}", number));
        const Files files = guard_files(script);
        static_cast<void>(execution_.measure("the command", script, nullptr));
    }

    void measure(int number) {
        const Script script = scripts_.make(benchmark_.command, std::to_string(number));
        const Files files = guard_files(script);
        Transcripts transcripts;
        const bool reads_output = !extractors_.empty() || !required_.empty();
        const auto seconds =
            execution_.measure("the command", script, reads_output ? &transcripts : nullptr);
        if (!seconds) return;
        drop_carriage_returns(transcripts.output.text);
        drop_carriage_returns(transcripts.errors.text);
        check_required_output(transcripts);
        collection_.add("runtime", *seconds, "clock");
        for (const Extractor& extractor : extractors_) {
            collection_.add(extractor.extraction().name,
                            extract(extractor, script, transcripts, files), "output");
        }
    }

private:
    using Files = std::map<Path, FigureFile>;

    [[nodiscard]] Path file_of(const Extraction& extraction, const Script& script) const {
        return scripts_.on_host(
            (script.directory / expand_strictly("file", extraction.file, script.environment))
                .lexically_normal());
    }

    Files guard_files(const Script& script) {
        // Claimed in sorted order, so that two runs cannot each hold what the other waits for.
        std::set<Path> paths;
        for (const Extraction& extraction : benchmark_.extract) {
            if (extraction.from == Extraction::From::file)
                paths.insert(file_of(extraction, script));
        }
        Files files;
        const std::string own = execution_.task().directory.root() / "";
        for (const Path& path : paths)
            files.try_emplace(path, path, path.string().starts_with(own), execution_);
        return files;
    }

    void check_required_output(const Transcripts& transcripts) const {
        for (std::size_t i = 0; i < required_.size(); ++i) {
            if (required_[i].found_in(transcripts.output.text) ||
                required_[i].found_in(transcripts.errors.text))
                continue;
            static_cast<void>(whole(transcripts.output));
            static_cast<void>(whole(transcripts.errors));
            throw BadOutput(fmt::format("the expected output '{}' was not printed",
                                        benchmark_.required_output[i]));
        }
    }

    [[nodiscard]] double extract(const Extractor& extractor, const Script& script,
                                 const Transcripts& transcripts, const Files& files) const {
        using From = Extraction::From;
        const From from = extractor.extraction().from;
        if (from == From::output)
            return extractor.read({whole(transcripts.output)}, "standard output");
        if (from == From::errors)
            return extractor.read({whole(transcripts.errors)}, "standard error");
        if (from == From::both)
            return extractor.read({whole(transcripts.output), whole(transcripts.errors)},
                                  "the output");
        const Path file = file_of(extractor.extraction(), script);
        std::string content =
            files.at(file).fresh_content(extractor.extraction().match == Extraction::Match::first);
        drop_carriage_returns(content);
        return extractor.read({content}, file);
    }

    CaseScripts& scripts_;
    const Benchmark& benchmark_;
    Execution& execution_;
    Collection& collection_;
    std::vector<Extractor> extractors_;
    std::vector<Pattern> required_;
};

}  // namespace

void measure_command(CaseScripts& scripts, Execution& execution, Collection& collection) {
    const Benchmark& benchmark = scripts.benchmark();
    // Ranks are placed by their launcher.
    if (const int threads = scripts.one().threads;
        threads > 0 && !execution.task().resources().has_ranks()) {
        execution.pin_to(static_cast<std::size_t>(threads));
        assign(execution.result().circumstances, "threads", std::to_string(threads));
    }
    Repeater repeater(scripts, execution, collection);
    for (int number = 1; number <= benchmark.warmup; ++number) repeater.warm_up(number);
    const double start = steady_time();
    for (int number = 1; wants_another(collection.leading_samples(), benchmark.measurements,
                                       steady_time() - start, execution.time_left());
         ++number) {
        repeater.measure(number);
    }
}

}  // namespace daisyflow
