#include "dispatch/slurm_memory_limits.h"

#include <pwd.h>
#include <unistd.h>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/regex_and_glob.h"
#include "base/text.h"
#include "base/units.h"
#include "dispatch/slurm_programs.h"

namespace daisyflow {

MemoryLimits read_memory_limits(const std::string& conf) {
    const passwd* user = ::getpwuid(::getuid());
    const std::string name = user != nullptr ? user->pw_name : variable("USER");
    std::string shown;
    try {
        shown = run_slurm_program(
                    {"scontrol", "show", "assoc_mgr", "flags=qos,assoc", "users=" + name}, conf)
                    .output;
    } catch (const SystemError&) {
        return {};
    }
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

bool is_qos_of_partition(const std::string& qos, const std::string& partition,
                         const std::string& conf) {
    const CapturedProcess call =
        run_slurm_program({"scontrol", "show", "partition", partition}, conf);
    return contains(split(call.output, " \n"), "QoS=" + qos);
}

}  // namespace daisyflow
