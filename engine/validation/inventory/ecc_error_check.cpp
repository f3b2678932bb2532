// Checks the ECC errors of a node's memory, or of one of its GPUs.
//
// NVIDIA's driver counts them since it was loaded, and for the GPU's whole life. Without
// persistence mode the first count restarts whenever the last program leaves the GPU, and under MIG
// it may be missing. So the errors of a burn-in are found by how the lifetime count has grown.
#include <fmt/core.h>

#include <algorithm>

#include "validation/inventory/part_checks.h"

namespace daisyflow {
namespace {

// By how much the lifetime count has grown. A GPU is matched by address and UUID, because its
// number changes if another GPU is lost, and its address stays if it is replaced.
std::optional<double> growth_of(const InventoryReader& inventory, const InventoryReader& first,
                                const std::string& id, const std::string& count) {
    const auto is_same = [&](const std::string& earlier, const char* property) {
        return first.text(earlier + property) == inventory.text(id + property);
    };
    const auto now = inventory.number(fmt::format("{}.{}", id, count));
    for (const std::string& earlier : first.owners_of(count)) {
        const auto before = first.number(fmt::format("{}.{}", earlier, count));
        if (now && before && is_same(earlier, ".address") && is_same(earlier, ".uuid"))
            return *now - *before;
    }
    return std::nullopt;
}

// Why the count since the driver was loaded cannot be relied on; empty if it can.
std::string why_not_counted(const InventoryReader& inventory, const std::string& id) {
    const std::string ecc = inventory.text(id + ".ecc");
    if (ecc == "off") return "ECC is switched off";
    if (ecc != "on") return inventory.why_unknown(id + ".ecc");
    if (!inventory.number(id + ".uncorrected_errors")) return "the driver does not count them";
    if (inventory.text(id + ".persistence") == "off")
        return "without persistence mode their count restarts; run nvidia-persistenced";
    return "";
}

}  // namespace

void check_ecc(const InventoryReader& inventory, const InventoryReader& first,
               const CheckedPart& part, InventoryFindings& findings) {
    const std::string modules = inventory.text(part.id + ".errors_in");
    const auto describe = [&](double errors, const std::string& sort) {
        return fmt::format("{} has had {}{}", part.place,
                           counted(static_cast<std::size_t>(errors), sort + " ECC error"),
                           modules.empty() ? "" : " (errors in " + modules + ")");
    };
    // Adds the errors of one sort to the list, and returns whether there are any.
    const auto report = [&](const std::string& sort, Strings& list) {
        const double recent =
            inventory.number(fmt::format("{}.{}_errors", part.id, sort)).value_or(0);
        const double added =
            growth_of(inventory, first, part.id, fmt::format("lifetime_{}_errors", sort))
                .value_or(0);
        if (added > recent) {
            list.push_back(describe(added, sort) + " during this validation");
        } else if (recent > 0) {
            list.push_back(describe(recent, sort));
        }
        return std::max(recent, added) > 0;
    };
    const bool has_errors = report("uncorrected", part.faults_in(findings));
    report("corrected", findings.warnings);

    const std::string why = why_not_counted(inventory, part.id);
    if (why.empty() || growth_of(inventory, first, part.id, "lifetime_uncorrected_errors")) return;
    const auto lifetime = inventory.number(part.id + ".lifetime_uncorrected_errors");
    add_new(findings.untested,
            fmt::format("{}ECC errors of {}: {}", lifetime ? "earlier " : "", part.kind, why));
    // This only warns, since the GPU may have retired the faulty memory long ago.
    if (lifetime.value_or(0) > 0 && !has_errors)
        findings.warnings.push_back(describe(*lifetime, "uncorrected") + " in its whole life");
}

}  // namespace daisyflow
