// `daisyflow compare` compares the figures of two runs.
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/history_changes_compare.h"
#include "regression/history_queries.h"
#include "run/run.h"
#include "store/home_directory.h"

namespace daisyflow::cli {
namespace {

// The comparison makes its own verdicts, so the stored ones are dropped to save memory.
Report without_verdicts(const Run& run) {
    Report report = run.report();
    report.evaluation.reset();
    return report;
}

}  // namespace

int compare(const CompareOptions& options) {
    const Run a(find_run(options.run_a));
    const Report earlier = without_verdicts(a);
    const Run b(find_run(options.run_b));
    const Report later = without_verdicts(b);
    Strings warnings;
    const MetricChanges found = compare_with(earlier, later, warnings);
    warn(warnings);
    const auto format = options.json ? json_comparison : text_comparison;
    print_pieces([&](const Sink& sink) { format(earlier, later, found, sink); });
    return exit_ok;
}

}  // namespace daisyflow::cli
