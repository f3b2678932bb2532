#include "run/doctor.h"

#include <cstdlib>

#include "base/signals.h"
#include "base/text.h"
#include "dispatch/slurm.h"
#include "hardware/specifications.h"
#include "model/source_catalogue.h"
#include "run/drafts.h"
#include "run/follow.h"
#include "run/submission.h"
#include "store/home.h"

namespace daisyflow {
namespace {

// A command's parent is the worker, and so the right one for the node's architecture.
constexpr const char* checkup_workflow = R"(name: doctor
parameters: {timeout: 3}
steps: {run: {doctor: {command: "exec /proc/$PPID/exe --doctor", measurements: 1}}}
)";

std::vector<Diagnosis> diagnoses_in(const Run& run) {
    const Report report = run.report();
    std::vector<Diagnosis> diagnoses;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const Result& result = report.cases[i];
        Diagnosis diagnosis{.failure = std::string(name_of(result.status)) + ": " + result.reason};
        if (result.status == Status::passed)
            diagnosis = decode_diagnosis(read_file(run.directory().root() / result.log));
        diagnosis.partition = run.plan().target_of(run.plan().cases[i].shape).name;
        diagnosis.node = result.node;
        diagnoses.push_back(std::move(diagnosis));
    }
    return diagnoses;
}

std::vector<Diagnosis> ask_partitions(const Strings& partitions, const Site& site,
                                      const std::function<void(const std::string&)>& notice) {
    require_slurm("--partition");
    // The nodes must see the workflow's folder, and the site is the one found from here.
    make_directories(home_directory());
    const TemporaryFolder folder(home_directory());
    replace_file(folder.path() / "doctor.yaml", checkup_workflow);
    if (!site.file.empty()) ::setenv("DAISYFLOW_PARTITIONS", site.file.c_str(), 1);
    Drafts drafts = draft_runs({{folder.path() / "doctor.yaml"}, {.partitions = partitions}});
    if (!drafts.errors.empty()) throw InputError(join(drafts.errors, "\n"));
    Plan& plan = drafts.runs.at(0).plan;
    plan.workspace = folder.path();
    plan.tasks_copy_workspace = false;  // its command writes nothing
    plan.lineage = {};                  // it joins no history
    catch_stop_signals();
    RunDirectory directory = create_run(plan, drafts.runs[0].source);
    Run run(std::move(directory), std::move(plan));
    notice("Waiting for a node of " + join(partitions, ", ") + "; Ctrl-C gives up.");
    follow(run, [](const Run&, const std::string&) { return true; });
    if (!run.is_finished()) {
        clear_stop_request();
        cancel_and_wait(run);
    }
    auto diagnoses = diagnoses_in(run);
    if (run.is_finished()) discard_run(run.plan(), run.directory());
    return diagnoses;
}

}  // namespace

Checkup make_checkup(const Strings& partitions,
                     const std::function<void(const std::string&)>& notice) {
    const Site site = require_site(".");
    Checkup checkup{
        .partitions_file = site.file, .home = home_directory(), .has_slurm = slurm_is_configured()};
    const bool is_local = partitions.empty() || partitions == Strings{local_partition};
    try {
        if (checkup.has_slurm && is_local)
            static_cast<void>(SlurmDispatcher(slurm_conf_path()).describe());
    } catch (const SystemError& error) {
        checkup.slurm_trouble = error.what();
    }
    try {
        make_directories(checkup.home);
        const TemporaryFolder trial(checkup.home);
    } catch (const SystemError& error) {
        checkup.home_trouble =
            std::string(error.what()) + "; set DAISYFLOW_HOME to a folder of yours";
    }
    checkup.nodes =
        is_local ? std::vector{diagnose_this_node()} : ask_partitions(partitions, site, notice);
    const Specifications known = with_shipped(site.specifications);
    for (Diagnosis& node : checkup.nodes) {
        if (is_local) node.partition = local_partition;
        const Partition* found = site.find(node.partition);
        const Partition described = found != nullptr ? *found : Partition();
        if (node.failure.empty())
            apply_site(node, combine(site.sources, described.sources), known, described.outfit.cpu);
    }
    return checkup;
}

}  // namespace daisyflow
