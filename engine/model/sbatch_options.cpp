#include "model/sbatch_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace daisyflow {
namespace {

struct SbatchOption {
    enum class Value { none, required, optional };
    std::string name;
    char letter = 0;
    Value value = Value::none;
    bool is_bookkeeping = false;
    std::string refusal;  // empty if it is allowed
};

// A spelling is "name" or "letter,name", followed by = if it needs a value and ? if it may have
// one.
void add_sbatch_options(std::string_view spellings, SbatchOption option,
                        std::vector<SbatchOption>& options) {
    for (const auto& spelling : split(spellings, " ")) {
        const std::size_t start = spelling[1] == ',' ? 2 : 0;
        option.name = spelling.substr(start, spelling.find_first_of("=?") - start);
        option.letter = start > 0 ? spelling[0] : '\0';
        option.value = SbatchOption::Value::none;
        if (spelling.ends_with('=')) option.value = SbatchOption::Value::required;
        if (spelling.ends_with('?')) option.value = SbatchOption::Value::optional;
        options.push_back(option);
    }
}

// Those of Slurm 22.05 to 26.05. All are listed, because they decide what an abbreviation means.
std::vector<SbatchOption> list_sbatch_options() {
    std::vector<SbatchOption> options;
    for (const auto& [spellings, key] :
         Pairs{{"A,account=", "account"},
               {"q,qos=", "qos"},
               {"reservation=", "reservation"},
               {"C,constraint=", "constraint"},
               {"gpus-per-node=", "gpus"},
               {"gres=", "gres"},
               {"c,cpus-per-task=", "cpus"},
               {"mem=", "memory"},
               {"mem-per-cpu=", "memory_per_cpu"},
               {"N,nodes= F,nodefile= resources=", "nodes"},
               {"n,ntasks=", "tasks"},
               {"ntasks-per-node= tasks-per-node=", "tasks_per_node"},
               {"x,exclude=", "exclude"},
               {"hint=", "hint"}}) {
        add_sbatch_options(spellings, {.refusal = fmt::format("use '{}' under 'slurm'", key)},
                           options);
    }
    for (const auto& [spellings, refusal] :
         Pairs{{"p,partition=", "use 'partitions', or --partition on the command line"},
               {"t,time= time-min=", "use 'timeout', or 'max_task_time' in partitions.yaml"},
               {"a,array=", "daisyflow makes the arrays; use 'matrix'"},
               {"o,output= e,error= i,input= open-mode=",
                "daisyflow keeps each case's output; see `daisyflow logs`"},
               {"D,chdir=", "use 'cwd'"},
               {"export= export-file= get-user-env?", "use 'env' or 'inherit_env'"},
               {"wrap=", "use 'command'"},
               {"J,job-name= comment=", "daisyflow finds its jobs by their names and comments"},
               {"d,dependency= kill-on-invalid-dep= H,hold",
                "daisyflow decides the order of its jobs"},
               {"requeue? no-requeue signal=", "daisyflow stops and retries its cases itself"},
               {"M,clusters= cluster= uid= gid= external",
                "daisyflow follows only your own jobs on this cluster"},
               {"W,wait parsable Q,quiet v,verbose test-only h,help usage V,version autocomplete=",
                "daisyflow needs sbatch's usual answer"}}) {
        add_sbatch_options(spellings, {.refusal = refusal}, options);
    }
    add_sbatch_options(
        "b,begin= deadline= delay-boot= extra= ignore-pbs L,licenses= mail-type= mail-user= "
        "mcs-label= nice? k,no-kill? priority= reboot tmp= wait-all-nodes= wckey=",
        {.is_bookkeeping = true}, options);
    add_sbatch_options(
        "acctg-freq= batch= bb= bbf= cluster-constraint= consolidate-segments container= "
        "container-id= context= contiguous S,core-spec= cores-per-socket= cpu-freq= cpus-per-gpu= "
        "m,distribution= exclusive? B,extra-node-info= gpu-bind= gpu-freq= G,gpus= "
        "gpus-per-socket= gpus-per-task= gres-flags= mem-bind= mem-per-gpu= mem-update= mincpus= "
        "network= w,nodelist= ntasks-per-core= ntasks-per-gpu= ntasks-per-socket= ntasks-per-tres= "
        "oom-kill-step? O,overcommit s,oversubscribe power= prefer= profile= propagate? "
        "resv-ports? runtime= segment= sockets-per-node= spread-job spread-segments stepmgr "
        "switches= thread-spec= threads-per-core= tres-bind= tres-per-task= use-min-nodes",
        {}, options);
    return options;
}

const std::vector<SbatchOption>& sbatch_options() {
    static const std::vector<SbatchOption> options = list_sbatch_options();
    return options;
}

// Returns null if sbatch has no option that starts with `name`.
const SbatchOption* find_long_option(std::string_view name) {
    const SbatchOption* found = nullptr;
    Strings candidates;
    for (const SbatchOption& option : sbatch_options()) {
        if (option.name == name) return &option;
        if (!option.name.starts_with(name)) continue;
        found = &option;
        candidates.push_back("--" + option.name);
    }
    if (candidates.size() < 2) return found;
    throw InputError(
        fmt::format("--{} could mean {}; write it in full", name, join(candidates, " or ")));
}

const SbatchOption* find_short_option(char letter) {
    const auto found = std::ranges::find(sbatch_options(), letter, &SbatchOption::letter);
    if (found != sbatch_options().end()) return &*found;
    throw InputError("sbatch has no such short option; write the long one, as --name=value");
}

void check_option_value(const SbatchOption& option, std::string_view value) {
    if (!option.refusal.empty())
        throw InputError(fmt::format("--{} cannot be an option; {}", option.name, option.refusal));
    if (option.name == "exclusive" && (value.empty() || value == "exclusive"))
        throw InputError("--exclusive cannot be an option; use 'exclusive' under 'slurm'");
    if (option.value == SbatchOption::Value::required && value.empty())
        throw InputError(fmt::format("--{0} needs a value; write --{0}=VALUE", option.name));
    if (option.value == SbatchOption::Value::none && !value.empty()) {
        throw InputError(
            fmt::format("--{} takes no value; write one option in each item", option.name));
    }
}

}  // namespace

std::string canonical_sbatch_option(std::string_view text) {
    text = trim(text);
    const bool is_long = text.starts_with("--");
    const std::size_t start = is_long ? 2 : 1;
    const std::size_t end = is_long ? std::min(text.find_first_of("= \t"), text.size()) : 2;
    if (!text.starts_with('-') || text.size() <= start || end == start ||
        std::ranges::any_of(text, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
        throw InputError(
            "this is not an option of sbatch; write each option with its value, as in "
            "--licenses=abaqus:2, and quote one that has a comma");
    }
    std::string_view value = trim(text.substr(end));
    if (is_long && value.starts_with('=')) value.remove_prefix(1);
    // An #SBATCH line or a shell would remove the quotes.
    const bool is_quoted = (value.starts_with('"') || value.starts_with('\'')) &&
                           value.find(value.front(), 1) == value.size() - 1;
    if (is_quoted) value = value.substr(1, value.size() - 2);
    const std::string_view name = text.substr(start, end - start);
    const SbatchOption* option = is_long ? find_long_option(name) : find_short_option(name[0]);
    if (option != nullptr) check_option_value(*option, value);
    if (!is_quoted && text.find(" -") != std::string_view::npos)
        throw InputError("this looks like several options; write one in each item of a list");
    return fmt::format("--{}{}{}", option != nullptr ? option->name : name,
                       value.empty() ? "" : "=", value);
}

std::string sbatch_option_name(std::string_view option) {
    return std::string(option.substr(0, option.find('=')).substr(2));
}

bool can_change_measurement(std::string_view option) {
    const auto found =
        std::ranges::find(sbatch_options(), sbatch_option_name(option), &SbatchOption::name);
    return found == sbatch_options().end() || !found->is_bookkeeping;
}

}  // namespace daisyflow
