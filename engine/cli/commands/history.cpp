// `daisyflow history` shows a workflow's trends and change points.
#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/history_changes_compare.h"
#include "regression/history_queries.h"
#include "report/csv.h"

namespace daisyflow::cli {

int history(const HistoryOptions& options) {
    static const Named<void (*)(const std::vector<History>&, const Sink&)> formats{
        {"text", text_history}, {"json", json_history}, {"csv", csv_history}};
    const std::string name = options.json ? "json" : lower_case(options.format);
    const auto* format = lookup(formats, name);
    if (format == nullptr)
        throw InputError("unknown format '" + name + "'; " + suggestion(name, names_of(formats)));
    Strings warnings;
    const auto histories = find_histories(
        {options.workflow, options.project, options.branch, options.all || name == "csv"},
        warnings);
    warn(warnings);
    print_pieces([&](const Sink& sink) { (*format)(histories, sink); });
    return exit_ok;
}

}  // namespace daisyflow::cli
