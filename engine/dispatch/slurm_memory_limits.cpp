#include "dispatch/slurm_memory_limits.h"

#include "base/regex_and_glob.h"
#include "base/text.h"
#include "base/units.h"
#include "dispatch/slurm_qos_minimums.h"

namespace daisyflow {

MemoryLimits read_memory_limits(const std::string& conf) {
    const auto& [name, shown] = accounting_records(conf);
    const Pattern limit("^(?:MaxTRESP[JNUA]|GrpTRES)=(?:.*,)?mem=([0-9]+)");
    const std::string own = "UserName=" + name + "(";
    MemoryLimits limits;
    std::string qos;  // the associations come first, with those of all accounts
    bool is_own = false;
    for (const std::string& word : split(shown, " \n")) {
        if (word.starts_with("QOS=")) qos = word.substr(4, word.rfind('(') - 4);
        if (word.starts_with("UserName=")) is_own = word.starts_with(own);
        if (qos.empty() && !is_own) continue;
        if (const auto match = limit.find(word)) {
            const double mebibytes = parse_number(match->group).value_or(0);
            limits.emplace_back(qos, static_cast<std::uint64_t>(mebibytes) << 20U);
        }
    }
    return limits;
}

}  // namespace daisyflow
