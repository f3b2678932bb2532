#include "dispatch/slurm_memory_limits.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

// An association, or a QOS.
struct LimitHolder {
    std::string qos;
    std::string account;
    std::string user;  // empty for the association of the account itself
    std::string partition;
    std::string parent;
    bool is_default = false;
    std::vector<MemoryLimit> limits;
};

// `list` is like "cpu=N(4),mem=2048(400)", with the present use in brackets.
void add_memory_limits(const std::string& name, const std::string& list, LimitHolder& holder) {
    using Scope = MemoryLimit::Scope;
    for (const std::string& entry : split(list, ",")) {
        const Strings parts = split(entry, "=()");
        if (parts.size() < 2 || (parts[0] != "mem" && parts[0] != "billing")) continue;
        const auto amount = parse_number(parts[1]);
        if (!amount) continue;
        MemoryLimit limit{holder.qos, parts[0] == "billing", Scope::job, *amount};
        if (name == "MaxTRESPN") limit.scope = Scope::node;
        if (name.find("Mins") != std::string::npos) limit.scope = Scope::minutes;
        if (name == "GrpTRESMins" && parts.size() > 2)
            limit.amount -= parse_number(parts[2]).value_or(0);
        holder.limits.push_back(std::move(limit));
    }
}

std::vector<LimitHolder> limit_holders_in(const std::string& shown) {
    std::vector<LimitHolder> holders(1);
    for (const std::string& word : split(shown, " \n")) {
        const std::string name = word.substr(0, word.find('='));
        if (name == word) continue;
        const std::string value = word.substr(name.size() + 1);
        const std::string without_id = value.substr(0, value.rfind('('));
        if (name == "Account") holders.push_back({.account = value});
        if (name == "QOS") holders.push_back({.qos = without_id});
        LimitHolder& holder = holders.back();
        if (name == "UserName") holder.user = without_id;
        if (name == "Partition") holder.partition = value;
        if (name == "ParentAccount") holder.parent = without_id;
        if (name == "DefAssoc") holder.is_default = value == "Yes";
        if (name.starts_with("MaxTRES") || name.starts_with("GrpTRES"))
            add_memory_limits(name, value, holder);
    }
    return holders;
}

}  // namespace

std::vector<MemoryLimit> memory_limits_in(const AccountingRecords& records,
                                          const std::string& account,
                                          const std::string& partition) {
    const std::vector<LimitHolder> holders = limit_holders_in(records.text);
    const std::string& user = records.user;
    std::string own = lower_case(account);
    std::map<std::string, std::string> parents;
    for (const LimitHolder& holder : holders) {
        if (own.empty() && holder.user == user && holder.is_default) own = holder.account;
        if (!holder.parent.empty()) parents[holder.account] = holder.parent;
    }
    Strings above;
    for (std::string name = own; !name.empty() && !contains(above, name); name = parents[name])
        above.push_back(name);
    const auto is_own_in = [&](const LimitHolder& holder, const std::string& name) {
        return holder.user == user && holder.account == own && holder.partition == name;
    };
    const bool has_one_for_partition = std::ranges::any_of(
        holders, [&](const LimitHolder& holder) { return is_own_in(holder, partition); });
    std::vector<MemoryLimit> limits;
    for (const LimitHolder& holder : holders) {
        if (!holder.qos.empty() || (holder.user.empty() && contains(above, holder.account)) ||
            is_own_in(holder, has_one_for_partition ? partition : ""))
            limits.insert(limits.end(), holder.limits.begin(), holder.limits.end());
    }
    return limits;
}

}  // namespace daisyflow
