#include "worker/faults/lost_gpu_detection.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/exception_message.h"
#include "base/installation_paths.h"
#include "base/text.h"
#include "hardware/accelerator_count_check.h"
#include "hardware/model_name_matching.h"
#include "metrics/kernel_report.h"
#include "model/kernel_catalogue.h"
#include "model/slurm_gres.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

// Returns the GPUs that partitions.yaml lists. Only a validation's plan has them.
ExpectedHardware stated_gpus(const Plan& plan) {
    ExpectedHardware expected;
    if (plan.validation) expected.accelerators = plan.validation->outfit.accelerators;
    std::erase_if(expected.accelerators, [&](const Accelerator& one) {
        return kind_of_accelerator(one.model, plan.specifications) == "npu";
    });
    return expected;
}

// Returns, as a GRES string, the GPUs of the node under validation, or else those of the job.
std::string gpus_known_to_slurm(const TaskContext& task, bool names_a_gpu) {
    if (task.plan.local) return "";
    const Strings& nodes = task.plan.shapes.at(task.batch.shape).nodes;
    if (task.plan.validation && nodes.size() == 1) {
        const auto& records = task.plan.target_of(task.batch.shape).pinned;
        const auto record = std::ranges::find(records, nodes[0], &ClusterNode::name);
        if (record != records.end()) return record->gres;
    }
    const std::string asked = task.resources().gpus;
    const std::string given = names_a_gpu ? variable("SLURM_GPUS_ON_NODE") : "";
    return "gpu:" + (given.empty() ? asked : given);
}

// Warns and returns nothing if daisyflow-inventory gives no answer.
std::optional<Pairs> gpu_features(const std::string& found, const Environment& environment,
                                  Execution& execution) {
    constexpr double most_seconds = 240;
    const double seconds = std::min(most_seconds, execution.time_left());
    KernelReport report;
    try {
        const CapturedProcess ran = capture({{helper_program("inventory"), "gpus", "found=" + found,
                                              fmt::format("time_left={}", seconds)},
                                             &environment},
                                            seconds);
        report = ran.outcome.succeeded()
                     ? decode_kernel_report(ran.output)
                     : KernelReport{.failed = "the inventory " + ran.outcome.describe()};
    } catch (const std::runtime_error& error) {
        report.failed = message_of(error);
    }
    if (stop_requested()) throw Interrupted();
    if (report.failed.empty()) return report.features;
    execution.warn("whether a GPU is missing could not be checked: " + report.failed);
    return std::nullopt;
}

}  // namespace

std::string describe_lost_gpus(const std::string& device, std::size_t found,
                               const Environment& environment, const TaskContext& task,
                               Execution& execution) {
    const ExpectedHardware stated = stated_gpus(task.plan);
    const ClusterNode record{.gres = gpus_known_to_slurm(task, !device.empty())};
    std::size_t slurm_count = 0;
    for (const Accelerator& gres : gpus_in_gres(record.gres)) slurm_count += gres.count;
    const bool are_enough = stated.accelerators.empty() && found >= slurm_count;
    const auto features =
        gpu_features(are_enough ? std::to_string(found) : "", environment, execution);
    if (!features || features->empty()) return "";

    const InventoryReader inventory(*features);
    InventoryFindings findings;
    const Named<bool> being_brought_up =
        count_accelerators(inventory, stated, &record, task.plan.specifications, findings);
    const bool is_for_cuda = device.empty() || api_of(device) == "cuda";
    for (const std::string& id : inventory.accelerators()) {
        const std::string error = inventory.text(id + ".trouble");
        const bool* is_new = lookup(being_brought_up, id);
        const bool is_used = !is_for_cuda || inventory.is_nvidia_device(id);
        if (error.empty() || id.starts_with("npu:") || !is_used || (is_new != nullptr && *is_new))
            continue;
        findings.faults.push_back(
            fmt::format("{} has no working driver: {}", inventory.place_of(id), error));
    }
    if (findings.faults.empty()) return "";
    return fmt::format("the node lacks a GPU that it should have ({}); see dmesg and lspci on {}",
                       join(findings.faults, "; "), host_name());
}

}  // namespace daisyflow
