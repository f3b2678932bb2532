#include "site/slurm_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/regex_and_glob.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "base/units.h"
#include "model/sbatch_options.h"

namespace daisyflow {
namespace {

using Setting = std::pair<std::string, std::string>;

constexpr std::size_t most_settings = 200;
constexpr std::size_t longest_setting = 16'000;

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

void set_memory(Resources& resources, const std::string& key, const std::string& text) {
    static const Pattern zero(R"(\A0+ ?(?:[kKmMgGtT]i?)?B?\z)");
    resources.clear_memory();
    resources.all_memory = zero.found_in(text);
    if (!resources.all_memory)
        (key == "memory" ? resources.memory : resources.memory_per_cpu) = parse_memory(text);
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

bool names_gpus(const std::string& gres) {
    return gres == "gpu" || gres.starts_with("gpu:");
}

// The first GPUs become `gpus`, so that both spellings give the same request.
void add_gres(Resources& resources, const std::string& entry) {
    static const Pattern shape(R"(\A[\w.-]+(?::[\w.+-]+){0,2}\z)");
    if (entry.empty() || entry == "none") return;
    if (!shape.found_in(entry)) {
        throw InputError(fmt::format(
            "'{}' is not a generic resource; write name:count or name:type:count", entry));
    }
    if (names_gpus(entry) && resources.gpus.empty()) {
        const bool has_count = parse_number(entry.substr(entry.rfind(':') + 1)).has_value();
        resources.gpus = parse_gpus((has_count ? entry : entry + ":1").substr(4));
    } else {
        resources.gres += (resources.gres.empty() ? "" : ",") + entry;
    }
}

std::string parse_hint(const std::string& text) {
    const Strings hints{"compute_bound", "memory_bound", "multithread", "nomultithread"};
    const Strings words = split(lower_case(text), ",");
    for (const auto& word : words) {
        if (!contains(hints, word))
            throw InputError(fmt::format("unknown hint '{}'; {}", word, suggestion(word, hints)));
    }
    return join(words, ",");
}

// The list is not expanded, which could take long for each case. Slurm checks the names.
std::string parse_exclude(const std::string& text) {
    static const Pattern shape(R"(\A(?:[\w.,-]|\[[0-9]+(?:[,-][0-9]+)*\])*\z)");
    std::string list = join(split(text, ", "), ",");
    if (shape.found_in(list)) return list;
    throw InputError("this is not a list of nodes; write one like zinnia[03-04],tansy1");
}

void set_resource(Resources& resources, const std::string& key, const std::string& text) {
    if (key == "account") resources.account = text;
    if (key == "qos") resources.qos = text;
    if (key == "reservation") resources.reservation = text;
    if (key == "constraint") resources.constraint = text;
    if (key == "gpus") resources.gpus = parse_gpus(text);
    if (key == "cpus") resources.cpus = parse_slurm_count(text);
    if (key == "memory" || key == "memory_per_cpu") set_memory(resources, key, text);
    if (key == "exclusive") resources.exclusive = parse_flag(text);
    if (key == "nodes") resources.nodes = parse_slurm_count(text);
    if (key == "tasks") resources.tasks = static_cast<int>(parse_count(text, 1, 10'000'000));
    if (key == "tasks_per_node") resources.tasks_per_node = parse_slurm_count(text);
    if (key == "gres") add_gres(resources, text);
    if (key == "exclude") resources.exclude = parse_exclude(text);
    if (key == "hint") resources.hint = parse_hint(text);
    if (key == "options") resources.options.push_back(text);
}

std::string name_in_message(const Setting& setting) {
    if (setting.first == "options") return "--" + sbatch_option_name(setting.second);
    return setting.first == "gres" ? fmt::format("'gres: {}'", setting.second)
                                   : fmt::format("'{}'", setting.first);
}

// Slurm would refuse these pairs, or ignore one of the two.
void refuse_conflict(const Setting& added, const Pairs& settings) {
    const std::string subject = subject_of(added);
    for (const Setting& other : settings) {
        if (subject_of(other) != subject) continue;
        const bool has_same_key = other.first == added.first;
        if (has_same_key && added.first == "options" &&
            name_in_message(other) == name_in_message(added))
            throw InputError(name_in_message(added) + " is given twice; keep one");
        const bool are_keys = added.first != "options" && other.first != "options";
        if (has_same_key || !(subject == "memory" || subject == "cpus" || subject == "hint" ||
                              (subject == "gpus" && are_keys)))
            continue;
        throw InputError(fmt::format("{} cannot be combined with {}; keep one of them",
                                     name_in_message(added), name_in_message(other)));
    }
}

bool is_overridden(const Setting& setting, const Pairs& own) {
    const bool counts_ranks = setting.first == "nodes" || setting.first == "tasks";
    return decides(own, subject_of(setting)) ||
           (counts_ranks && (decides(own, "nodes") || decides(own, "tasks"))) ||
           (setting.first == "gres" && contains(own, Setting{"gres", "none"}));
}

}  // namespace

Named<Located> read_slurm_values(const Field& field) {
    field.allow_keys(slurm_keys);
    Named<Located> values;
    for (const Field& entry : field.entries()) {
        const std::string& key = entry.key().text;
        const bool takes_list = key == "options" || key == "gres" || key == "exclude";
        if (takes_list && entry.is_empty()) continue;
        if (!takes_list || !entry.is_list()) {
            if (const auto value = entry.located()) values.emplace_back(key, *value);
        } else if (entry.node()->items.size() > most_settings / 2) {
            entry.error_at_key(fmt::format("'{}' passes the limit of {} items; shorten it", key,
                                           most_settings / 2));
        } else if (key == "options") {
            for (const Located& item : entry.located_items()) values.emplace_back(key, item);
        } else {
            values.emplace_back(key, Located{join(entry.texts(), ","), entry.position()});
        }
    }
    return values;
}

void add_slurm_setting(Pairs& settings, const std::string& key, const std::string& text) {
    // A parameter can switch an option off.
    if (key == "options" && trim(text).empty()) return;
    Strings items = key == "gres" ? split(text, ", ") : Strings{text};
    if (text.size() > longest_setting || settings.size() + items.size() > most_settings) {
        throw InputError(fmt::format("'{}' passes the limit of {} bytes and {} items; shorten it",
                                     key, longest_setting, most_settings / 2));
    }
    if (items.empty()) items.emplace_back("none");
    for (std::string& item : items) {
        if (key == "options") item = canonical_sbatch_option(item);
        Resources checked;
        set_resource(checked, key, item);
        refuse_conflict({key, item}, settings);
        settings.emplace_back(key, std::move(item));
    }
}

Pairs checked_slurm_settings(const Named<Located>& values, Diagnostics& diagnostics) {
    Pairs settings;
    Position sharing;  // of an option that lets other jobs onto the node
    for (const auto& value : values) {
        const std::size_t before = settings.size();
        diagnostics.attempt(value.second.position,
                            [&] { add_slurm_setting(settings, value.first, value.second.text); });
        if (settings.size() > before && value.first == "options" &&
            subject_of(settings.back()) == "exclusive")
            sharing = value.second.position;
    }
    Resources resources;
    apply_slurm_settings(settings, resources);
    if (sharing.offset > 0 && resources.exclusive)
        diagnostics.error(sharing, "this lets jobs share a node; add 'exclusive: false' beside it");
    if (resources.tasks > 0 && resources.tasks < resources.nodes) {
        diagnostics.error(
            lookup(values, "tasks")->position,
            fmt::format("{} cannot fill {} nodes; 'tasks' counts the ranks of all nodes together",
                        counted(static_cast<std::size_t>(resources.tasks), "task"),
                        resources.nodes));
    }
    return settings;
}

std::string subject_of(const Setting& setting) {
    static const Pairs subjects{{"memory_per_cpu", "memory"},
                                {"--mem-per-gpu", "memory"},
                                {"tasks_per_node", "tasks"},
                                {"--ntasks-per-gpu", "tasks"},
                                {"--nodelist", "nodes"},
                                {"--cpus-per-gpu", "cpus"},
                                {"--gpus", "gpus"},
                                {"--gpus-per-task", "gpus"},
                                {"--gpus-per-socket", "gpus"},
                                {"--threads-per-core", "hint"},
                                {"--ntasks-per-core", "hint"},
                                {"--extra-node-info", "hint"},
                                {"--exclusive", "exclusive"},
                                {"--oversubscribe", "exclusive"}};
    const auto& [key, text] = setting;
    if (key == "gres" && names_gpus(text)) return "gpus";
    const std::string name = key == "options" ? text.substr(0, text.find('=')) : key;
    const std::string* subject = lookup(subjects, name);
    return subject != nullptr ? *subject : name;
}

bool decides(const Pairs& settings, std::string_view subject) {
    return std::ranges::any_of(
        settings, [&](const Setting& setting) { return subject_of(setting) == subject; });
}

Pairs with_slurm_defaults(Pairs settings, const Pairs& defaults) {
    const Pairs own = settings;
    for (const Setting& setting : defaults) {
        if (!is_overridden(setting, own)) settings.push_back(setting);
    }
    return settings;
}

void apply_slurm_settings(const Pairs& settings, Resources& resources) {
    if (decides(settings, "gpus")) resources.gpus.clear();
    Strings gres = split(resources.gres, ",");
    std::erase_if(gres, [&](const std::string& entry) {
        return is_overridden({"gres", entry}, settings);
    });
    resources.gres = join(gres, ",");
    if (decides(settings, "memory")) resources.clear_memory();
    std::erase_if(resources.options, [&](const std::string& option) {
        return decides(settings, subject_of({"options", option}));
    });
    for (const auto& [key, text] : settings) set_resource(resources, key, text);
}

}  // namespace daisyflow
