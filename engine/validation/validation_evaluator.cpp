#include "validation/validation_evaluator.h"

#include "store/history_files.h"
#include "validation/evaluate_and_drain.h"
#include "validation/peer_history_entry.h"

namespace daisyflow {
namespace {

class ValidationEvaluator : public Evaluator {
public:
    [[nodiscard]] std::optional<Round> evaluate(Report& report,
                                                const RunState& state) const override {
        return evaluate_validation(report, state);
    }

    void act(Report& report, const RunDirectory& directory, const RunRecords& records,
             Dispatcher& dispatcher) const override {
        act_on_verdicts(report, directory, records, dispatcher);
    }

    void record_in_history(const Report& report) const override {
        add_to_history(peer_history_entry_of(report));
    }

    [[nodiscard]] bool keeps_scratch(const Report& report,
                                     const RunSummary& /*summary*/) const override {
        return report.tally.overall_status() != Status::passed;
    }

    void fill_report(Report& report) const override {
        if (report.evaluation) report.nodes = report.evaluation->nodes;
        if (report.nodes) return;
        auto& verdicts = report.nodes.emplace().nodes;
        for (const ClusterNode& node : report.plan->targets.at(0).pinned)
            verdicts.push_back({node.name, NodeStatus::untested, {"the run has not finished"}});
    }

    [[nodiscard]] bool evaluates_while_waiting() const override { return true; }

    // A node that had no partner for a pair benchmark may get one now.
    [[nodiscard]] bool resumes_skipped_case(const Plan& plan, const Case& one) const override {
        return plan.benchmark_of(one).placement == Placement::pairs &&
               plan.shapes[one.shape].nodes.size() == 1;
    }
};

}  // namespace

const Evaluator& validation_evaluator() {
    static const ValidationEvaluator evaluator;
    return evaluator;
}

}  // namespace daisyflow
