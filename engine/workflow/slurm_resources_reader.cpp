#include "workflow/slurm_resources_reader.h"

#include <fmt/core.h>

#include <cmath>

#include "base/environment_variables.h"
#include "base/text.h"
#include "base/units.h"
#include "model/variable_expansion.h"
#include "workflow/allowed_keys.h"

namespace daisyflow {
namespace {

// Slurm keeps some of these counts in 16 bits, with the top values reserved.
int parse_slurm_count(const std::string& text) {
    return static_cast<int>(parse_count(text, 1, 32'000));
}

// As sbatch reads it: a bare number is MiB, and "4G" is GiB. Other sizes are as everywhere.
std::uint64_t parse_memory(const std::string& text) {
    if (parse_number(text)) return parse_bytes(text + "MiB");
    const bool bare_prefix = !text.empty() && contains(std::string_view("kKmMgGtT"), text.back()) &&
                             parse_number(text.substr(0, text.size() - 1));
    return parse_bytes(bare_prefix ? text + "iB" : text);
}

std::string parse_gpus(const std::string& text) {
    const auto colon = text.rfind(':');
    const auto count = parse_number(text.substr(colon + 1));
    const std::string type = text.substr(0, colon + 1);
    if (!count || *count < 0 || *count > 1000 || *count != std::floor(*count) ||
        type.find_first_of(", ") != std::string::npos || type.starts_with("gpu:")) {
        throw InputError(
            fmt::format("'{}' does not count GPUs; write 2, or a type and a count "
                        "such as a10:1",
                        text));
    }
    return *count == 0 ? "" : fmt::format("{}{}", type, *count);
}

void set_resource(Resources& resources, const std::string& key, const std::string& text) {
    if (key == "account") resources.account = text;
    if (key == "qos") resources.qos = text;
    if (key == "reservation") resources.reservation = text;
    if (key == "constraint") resources.constraint = text;
    if (key == "gpus") resources.gpus = parse_gpus(text);
    if (key == "cpus") resources.cpus = parse_slurm_count(text);
    if (key == "memory") resources.memory = parse_memory(text);
    if (key == "exclusive") resources.exclusive = parse_flag(text);
    if (key == "nodes") resources.nodes = parse_slurm_count(text);
    if (key == "tasks") resources.tasks = static_cast<int>(parse_count(text, 1, 10'000'000));
}

}  // namespace

ParameterisedValues read_slurm(const Field& field) {
    field.allow_keys(keys::slurm);
    ParameterisedValues slurm;
    for (const Field& entry : field.entries()) {
        if (entry.parsed(references_in))
            slurm.emplace_back(entry.key().text, Located{entry.text(), entry.position()});
    }
    return slurm;
}

Resources resolve_resources(const ParameterisedValues& slurm, const Pairs& parameters,
                            Diagnostics& diagnostics) {
    Resources resources;
    for (const auto& entry : slurm) {
        diagnostics.attempt(entry.second.position, [&] {
            set_resource(resources, entry.first, expand_parameters(entry.second.text, parameters));
        });
    }
    if (resources.tasks > 0 && resources.tasks < resources.nodes) {
        diagnostics.error(
            lookup(slurm, "tasks")->position,
            fmt::format("{} cannot fill {} nodes; 'tasks' counts the ranks of all nodes together",
                        counted(static_cast<std::size_t>(resources.tasks), "task"),
                        resources.nodes));
    }
    return resources;
}

bool needs_only(const Located& value, const Pairs& parameters) {
    return expand_variables(value.text, resolver_for(parameters)).undefined.empty();
}

}  // namespace daisyflow
