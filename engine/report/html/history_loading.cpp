#include "report/html/history_loading.h"

#include <algorithm>

#include "base/exception_message.h"
#include "regression/history_series_lookup.h"
#include "report/regression_text.h"
#include "store/history_key_upgrade.h"

namespace daisyflow {
namespace {

// This holds a year of nightly runs with a hundred cases, or ten runs with ten thousand.
constexpr std::size_t most_history_bytes = 24U << 20U;
constexpr std::size_t most_cases_with_charts = 2000;  // the page is full long before

}  // namespace

CaseIndices cases_with_history_charts(const Report& report) {
    std::vector<int> urgency(report.cases.size());
    CaseIndices cases;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        if (report.cases[i].status == Status::passed) cases.push_back(i);
        urgency[i] = report.evaluation->assessments[i].empty() ? 0 : 1;
    }
    for (const NotableChange& one : notable_changes(report)) urgency[one.index] = 2;
    std::ranges::stable_sort(cases, std::greater(), [&](std::size_t i) { return urgency[i]; });
    cases.resize(std::min(cases.size(), most_cases_with_charts));
    std::ranges::sort(cases);
    return cases;
}

void load_history(Report& report) {
    const Plan& plan = *report.plan;
    if (!report.evaluation || plan.lineage.project.empty()) return;
    HistoryKey key = plan.lineage;
    if (!plan.against.empty()) key.branch = plan.against;
    try {
        Strings warnings;  // The evaluation has reported these already.
        report.history = read_series(key,
                                     {.before = plan.run,
                                      .only_watched = true,
                                      .most_bytes = most_history_bytes,
                                      .cases = ids_of(plan, cases_with_history_charts(report))},
                                     &plan, warnings);
    } catch (const std::runtime_error& error) {
        add_new(report.evaluation->warnings, "the history cannot be read: " + message_of(error));
    }
}

}  // namespace daisyflow
