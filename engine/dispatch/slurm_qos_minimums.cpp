#include "dispatch/slurm_qos_minimums.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "dispatch/slurm_programs.h"

namespace daisyflow {
namespace {

std::string shown_by_scontrol(Strings what, const std::string& conf) {
    what.insert(what.begin(), {"scontrol", "show"});
    try {
        return run_slurm_program(std::move(what), conf).output;
    } catch (const SystemError&) {
        return "";
    }
}

}  // namespace

QosMinimums parse_qos_minimums(const std::string& text) {
    QosMinimums minimums;
    std::string qos;
    for (const std::string& word : split(text, " \n")) {
        const std::string value = word.substr(word.find('=') + 1);
        if (word.starts_with("QOS=")) qos = value.substr(0, value.rfind('('));
        if (!word.starts_with("MinTRESPJ=")) continue;
        Named<double> amounts;
        for (const std::string& entry : split(value, ",")) {
            const auto equals = entry.find('=');
            if (const double amount = parse_number(entry.substr(equals + 1)).value_or(0);
                amount > 0)
                amounts.emplace_back(entry.substr(0, equals), amount);
        }
        if (!amounts.empty()) minimums.emplace_back(qos, std::move(amounts));
    }
    return minimums;
}

const AccountingRecords& accounting_records(const std::string& conf) {
    static const AccountingRecords records = [&] {
        const passwd* user = ::getpwuid(::getuid());
        const std::string name = user != nullptr ? user->pw_name : variable("USER");
        return AccountingRecords{
            name, shown_by_scontrol({"assoc_mgr", "flags=qos,assoc", "users=" + name}, conf)};
    }();
    return records;
}

QosMinimums read_qos_minimums(const std::string& conf) {
    return parse_qos_minimums(accounting_records(conf).text);
}

std::string read_qos_of_partition(const std::string& partition, const std::string& conf) {
    for (const std::string& word :
         split(shown_by_scontrol({"partition", partition}, conf), " \n")) {
        if (word.starts_with("QoS=")) return word.substr(word.find('=') + 1);
    }
    return "";
}

double read_billing_with_memory(const std::string& partition, const std::string& conf) {
    double billing = INFINITY;
    bool bills_memory = false;
    for (const std::string& word :
         split(lower_case(shown_by_scontrol({"partition", partition}, conf)), " \n")) {
        const Strings parts = split(word, "=,");
        if (word.starts_with("tresbillingweights=")) bills_memory = contains(parts, "mem");
        const auto at = std::ranges::find(parts, "billing");
        if (word.starts_with("tres=") && parts.end() - at > 1)
            billing = parse_number(at[1]).value_or(billing);
    }
    return bills_memory ? billing : 0;
}

}  // namespace daisyflow
