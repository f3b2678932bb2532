#include "hardware/theoretical_ceilings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/regex_and_glob.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

// Gives "xeone52697v3" for "Intel(R) Xeon(R) CPU E5-2697 v3 @ 2.60GHz".
std::string normalised_name(std::string_view name) {
    static const Strings ignored_words{"r",   "tm",      "intel",  "amd",       "nvidia", "ampere",
                                       "arm", "geforce", "radeon", "processor", "silver"};
    static const Pattern core_count(R"(^\d+-cores?$)");
    const std::string text = lower_case(name.substr(0, name.find('@')));
    std::string normalised;
    for (std::string word : split(text.substr(0, text.find(" rev ")), " \t\n(),")) {
        if (contains(ignored_words, word) || core_count.found_in(word)) continue;
        std::erase(word, '-');
        // "CPU" is a filler in Intel's names, but at the end it tells a chip's CPU from its GPU.
        if (word != "cpu" || text.ends_with(" cpu")) normalised += word;
    }
    return normalised;
}

struct Clock {
    double hertz;
    const char* kind;
};

// If only some cores are busy, the clock differs from model to model. The turbo clock of one core
// is then used, since it is an upper bound for all.
Clock clock_for(const Specification& specification, const HardwareInUse& usage,
                bool is_vector_code) {
    const bool is_full = usage.cores >= specification.cores * usage.sockets;
    if (usage.clock > 0) return {usage.clock, "given"};
    if (is_full && is_vector_code && specification.vector_clock > 0)
        return {specification.vector_clock, "all cores, vector code"};
    if (is_full && specification.all_core_clock > 0)
        return {specification.all_core_clock, "all cores"};
    const double turbo = std::max(
        {specification.turbo_clock, specification.all_core_clock, specification.vector_clock});
    if (turbo > 0) return {turbo, "turbo"};
    return {specification.clock, specification.is_gpu ? "boost" : "base"};
}

struct Rate {
    const char* key;
    const char* key_per_cycle;
    const char* unit;
    double per_cycle;
    bool is_vector_code;
};

std::string arithmetic_of(const Specification& specification, int cores, Clock clock,
                          const Rate& rate) {
    const std::string hertz = fmt::format("{:g} GHz ({})", clock.hertz / 1e9, clock.kind);
    if (!specification.is_gpu)
        return fmt::format("{} x {} x {:g} {}/cycle", counted(cores, "core"), hertz, rate.per_cycle,
                           rate.unit);
    const double share = specification.flop_sp / rate.per_cycle;
    return fmt::format("{} x {:g} lanes x {} x 2 FLOP{}", counted(cores, "compute unit"),
                       specification.flop_sp / 2, hertz,
                       share > 1 ? fmt::format(" x 1/{:g}", share) : "");
}

}  // namespace

double parse_clock(const std::string& text) {
    const Quantity clock = parse_quantity(text);
    if (clock.unit == "Hz" && clock.value >= 1e6 && clock.value <= 1e11) return clock.value;
    throw InputError(
        fmt::format("'{}' is no processor's clock; write it like 2.6GHz or 1050MHz", text));
}

const Specification* find_specification(std::string_view name, const Specifications& known) {
    const std::string wanted = normalised_name(name);
    const auto is_wanted = [&](const std::string& other) {
        return normalised_name(other) == wanted;
    };
    const auto found = std::ranges::find_if(known, [&](const Specification& one) {
        return is_wanted(one.name) || std::ranges::any_of(one.matches, is_wanted);
    });
    return found == known.end() || wanted.empty() ? nullptr : &*found;
}

Specification require_specification(std::string_view name, const Specifications& known) {
    if (const Specification* found = find_specification(name, known)) return *found;
    Strings names;
    for (const Specification& one : known) names.push_back(one.name);
    const std::string hint = suggestion(name, names);
    throw InputError(
        fmt::format("there is no specification of '{}'; {}add one under 'specifications' in "
                    "partitions.yaml, or choose from `daisyflow peak`",
                    name, hint.ends_with('?') ? hint + " If not, " : ""));
}

std::vector<Ceiling> ceilings_of(const Specification& specification, HardwareInUse usage) {
    if (usage.cores == 0) usage.cores = std::max(1, specification.cores);
    const bool has_vectors = usage.vector_bytes > 0 && specification.load_bytes > 0;
    const double loads =
        has_vectors ? std::min(specification.loads, specification.load_bytes / usage.vector_bytes)
                    : specification.loads;
    const std::vector<Rate> rates{
        {"flops_dp", "flop_dp_per_cycle", "FLOP", specification.flop_dp, true},
        {"flops_sp", "flop_sp_per_cycle", "FLOP", specification.flop_sp, true},
        {"flops", nullptr, "FLOP", specification.flop_sp, true},
        {"loads_per_second", "loads_per_cycle", "loads", loads, has_vectors},
        {"vector_loads_per_second", nullptr, "loads", specification.vector_loads, true},
        {"load_bandwidth", nullptr, "B", specification.load_bytes, true}};
    std::vector<Ceiling> ceilings;
    for (const Rate& rate : rates) {
        const Clock clock = clock_for(specification, usage, rate.is_vector_code);
        if (rate.per_cycle == 0 || clock.hertz == 0) continue;
        ceilings.push_back({rate.key, std::string(rate.unit) + "/s",
                            usage.cores * clock.hertz * rate.per_cycle,
                            arithmetic_of(specification, usage.cores, clock, rate)});
    }
    if (const double each = specification.memory_bandwidth; each > 0) {
        ceilings.push_back(
            {"memory_bandwidth", "B/s", usage.sockets * each,
             fmt::format("{} x {:g} GB/s",
                         counted(usage.sockets, specification.is_gpu ? "GPU" : "socket"),
                         each / 1e9)});
    }
    for (const Rate& rate : rates) {
        if (rate.per_cycle > 0 && rate.key_per_cycle != nullptr && !specification.is_gpu)
            ceilings.push_back({rate.key_per_cycle, std::string(rate.unit) + "/cycle",
                                rate.per_cycle, "one core"});
    }
    return ceilings;
}

}  // namespace daisyflow
