#include "hardware/accelerator_count_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/regex_and_glob.h"
#include "hardware/model_name_matching.h"
#include "hardware/theoretical_ceilings.h"
#include "model/slurm_gres.h"

namespace daisyflow {
namespace {

constexpr int gpus_on_an_a16 = 4;

bool is_npu(const std::string& id) {
    return id.starts_with("npu:");
}

// Slurm and `partitions --discover` count the instances of a GPU that MIG has split.
bool is_mig_profile(const std::string& model) {
    static const Pattern profile(R"(\dg\.\d+gb)");
    return profile.found_in(model);
}

class AcceleratorCounter {
public:
    AcceleratorCounter(const InventoryReader& inventory, const ClusterNode* record,
                       const Specifications& known, InventoryFindings& findings)
        : inventory_(inventory), known_(known), findings_(findings) {
        if (record == nullptr) return;
        for (const Accelerator& gres : gpus_in_gres(record->gres)) {
            slurm_gpus_ += gres.count;
            has_mig_ = has_mig_ || is_mig_profile(gres.model);
        }
        has_mig_ = has_mig_ || !inventory.owners_of("mig").empty();
    }

    Named<bool> count(const std::vector<Accelerator>& stated) {
        int total = 0;
        for (const Accelerator& one : stated)
            total += kind_of_accelerator(one.model, known_) == "npu" ? 0 : devices_meant(one);
        unclaimed_ = devices_to_count(total);
        // Model names claim their devices before "gpu" or an unknown name can.
        std::vector<Accelerator> wanted = stated;
        std::stable_partition(wanted.begin(), wanted.end(),
                              [](const auto& one) { return one.model != "gpu"; });
        std::vector<int> found;
        found.reserve(wanted.size());
        for (const Accelerator& one : wanted) found.push_back(claim(one));
        for (std::size_t i = 0; i < wanted.size(); ++i) judge(wanted[i], found[i]);
        if (!stated.empty()) warn_of_unclaimed(wanted);
        count_for_slurm(wanted);
        return claimed_;
    }

private:
    // AMD's driver can show one GPU as several devices at one address. If there are more devices
    // than `stated`, the stated number is taken to mean whole GPUs.
    [[nodiscard]] Strings devices_to_count(int stated) const {
        Strings ids = inventory_.accelerators();
        if (std::ranges::count_if(ids, std::not_fn(is_npu)) <= stated) return ids;
        Strings addresses;
        std::erase_if(ids, [&](const std::string& id) {
            const std::string address = inventory_.text(id + ".address");
            if (contains(addresses, address)) return true;
            if (!address.empty()) addresses.push_back(address);
            return false;
        });
        return ids;
    }

    // The GPU in an Intel processor is always at this address.
    [[nodiscard]] bool is_integrated(const std::string& id) const {
        return inventory_.text(id + ".address") == "0000:00:02.0" &&
               inventory_.text(id).starts_with("Intel");
    }

    [[nodiscard]] bool fits(const Accelerator& wanted, const std::string& id) const {
        return is_npu(id) ? npu_named(wanted.model) == inventory_.text(id)
                          : matches_gpu_name(wanted.model, inventory_.text(id), known_);
    }

    // A person counts the cards of an A16, and Slurm the four GPUs on each.
    [[nodiscard]] int devices_meant(const Accelerator& wanted) const {
        if (!matches_gpu_name("A16", wanted.model, {})) return wanted.count;
        const bool are_gpus = slurm_gpus_ != wanted.count * gpus_on_an_a16 &&
                              (wanted.count % gpus_on_an_a16 == 0 || wanted.count == slurm_gpus_);
        return are_gpus ? wanted.count : wanted.count * gpus_on_an_a16;
    }

    template <typename Test>
    int take(const Accelerator& wanted, int most, const Test& suits) {
        int taken = 0;
        for (const std::string& id : Strings(unclaimed_)) {
            if (taken == most || !suits(id)) continue;
            claimed_.emplace_back(id, wanted.being_brought_up);
            std::erase(unclaimed_, id);
            ++taken;
        }
        return taken;
    }

    int claim(const Accelerator& wanted) {
        return take(wanted, devices_meant(wanted),
                    [&](const auto& id) { return fits(wanted, id); });
    }

    // A Jetson's GPU is on no bus, so only CUDA can show it.
    [[nodiscard]] std::string why_gpu_is_invisible() const {
        if (!matches_gpu_name("Orin", inventory_.text("cpu"), {})) return "";
        return inventory_.text("cuda.absent");
    }

    // Why the devices that were not found may still be there. It is empty if they are missing.
    std::string why_uncertain(const Accelerator& wanted, int found) {
        const std::string kind = kind_of_accelerator(wanted.model, known_);
        if (is_mig_profile(wanted.model)) return "MIG instances are not counted";
        if (kind.empty() && found == 0) {
            take(wanted, wanted.count, [](const auto& id) { return !is_npu(id); });
            return "daisyflow cannot recognise this model";
        }
        if (kind == "npu") return "";
        if (!why_gpu_is_invisible().empty()) return why_gpu_is_invisible();
        // A GPU that only the bus shows may have only its ids for a name, and a site may use a word
        // such as "tesla" for any model.
        const bool is_known_model = find_specification(wanted.model, known_) != nullptr;
        const bool is_vague = !is_known_model && !Pattern(R"(\d)").found_in(wanted.model);
        const int missing = devices_meant(wanted) - found;
        const int possible = take(wanted, missing, [&](const std::string& id) {
            const std::string name = inventory_.text(id);
            const bool are_both_unknown =
                !is_known_model && find_specification(name, known_) == nullptr;
            return !is_npu(id) && (contains(name, ':') || is_vague || are_both_unknown);
        });
        return possible < missing ? ""
                                  : fmt::format("daisyflow cannot tell whether {} is that model",
                                                inventory_.text(claimed_.back().first));
    }

    void judge(const Accelerator& wanted, int found) {
        const int meant = devices_meant(wanted);
        if (found >= meant) return;
        if (const std::string doubt = why_uncertain(wanted, found); !doubt.empty()) {
            findings_.untested.push_back(fmt::format("presence of {}: {}", wanted.model, doubt));
            return;
        }
        std::string text = fmt::format("{} {}: partitions.yaml names {}",
                                       found == 0 ? "no" : fmt::format("only {}", found),
                                       wanted.model, wanted.count);
        if (meant != wanted.count) text += fmt::format(", with {} GPUs", meant);
        if (wanted.being_brought_up) text += ", being brought up";
        (wanted.being_brought_up ? findings_.warnings : findings_.faults).push_back(text);
    }

    void warn_of_unclaimed(const std::vector<Accelerator>& wanted) {
        if (std::ranges::any_of(wanted, is_mig_profile, &Accelerator::model)) return;
        Named<int> models;
        for (const std::string& id : unclaimed_) {
            const int* before = lookup(models, inventory_.text(id));
            assign(models, inventory_.text(id), before == nullptr ? 1 : *before + 1);
        }
        for (const auto& [name, count] : models) {
            findings_.warnings.push_back(
                fmt::format("{} more {} than partitions.yaml names", count, name));
        }
    }

    void count_for_slurm(const std::vector<Accelerator>& wanted) {
        if (slurm_gpus_ == 0) return;
        const Strings ids = devices_to_count(slurm_gpus_);
        const auto gpus = std::ranges::count_if(ids, std::not_fn(is_npu));
        if (std::ranges::any_of(ids, [this](const auto& id) { return is_integrated(id); })) {
            if (gpus == slurm_gpus_) {
                findings_.untested.emplace_back(
                    "the number of GPUs against Slurm's: it agrees only if Slurm counts the "
                    "processor's own GPU");
            }
            if (gpus - 1 == slurm_gpus_) return;
        }
        if (gpus == slurm_gpus_) return;
        if (has_mig_ || !why_gpu_is_invisible().empty()) {
            findings_.untested.push_back(
                "the number of GPUs against Slurm's: " +
                (has_mig_ ? "MIG instances are not counted" : why_gpu_is_invisible()));
            return;
        }
        auto accounted_for = gpus;
        for (const Accelerator& one : wanted) {
            if (one.being_brought_up && kind_of_accelerator(one.model, known_) != "npu")
                accounted_for += devices_meant(one);
        }
        accounted_for -= std::ranges::count_if(
            claimed_, [](const auto& one) { return one.second && !is_npu(one.first); });
        (accounted_for < slurm_gpus_ ? findings_.faults : findings_.warnings)
            .push_back(fmt::format("{}, where Slurm has {}",
                                   gpus == 0 ? "no GPU" : counted(gpus, "GPU"), slurm_gpus_));
    }

    const InventoryReader& inventory_;
    const Specifications& known_;
    InventoryFindings& findings_;
    Strings unclaimed_;  // that nothing in partitions.yaml accounts for yet
    Named<bool> claimed_;
    int slurm_gpus_ = 0;
    bool has_mig_ = false;
};

}  // namespace

Named<bool> count_accelerators(const InventoryReader& inventory, const ExpectedHardware& expected,
                               const ClusterNode* record, const Specifications& known,
                               InventoryFindings& findings) {
    return AcceleratorCounter(inventory, record, known, findings).count(expected.accelerators);
}

}  // namespace daisyflow
