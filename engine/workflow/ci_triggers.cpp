#include "workflow/ci_triggers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/cron_expression.h"
#include "base/regex_and_glob.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "workflow/allowed_keys.h"
#include "workflow/environment_reader.h"

namespace daisyflow {
namespace {

// GitHub's filter patterns: * stops at a slash and ** does not; ? + and [] are as in a regular
// expression.
Pattern branch_pattern(std::string_view filter) {
    if (filter.starts_with('!')) filter.remove_prefix(1);
    std::string expression = "^";
    for (std::size_t i = 0; i < filter.size(); ++i) {
        if (filter.substr(i).starts_with("**")) {
            expression += ".*";
            ++i;
        } else if (filter[i] == '*') {
            expression += "[^/]*";
        } else if (filter[i] == '\\') {
            expression += filter.substr(i++, 2);
        } else {
            if (contains(std::string_view(".^$|(){}"), filter[i])) expression += '\\';
            expression += filter[i];
        }
    }
    return Pattern(expression + "$");
}

void read_filters(const Field& field, Trigger& trigger) {
    field.allow_keys(keys::event);
    if (field["branches"] && field["branches-ignore"]) {
        field["branches-ignore"].error_at_key(
            "'branches' is set too; keep that one, and exclude a branch there as '!name'");
    }
    const bool ignoring = static_cast<bool>(field["branches-ignore"]);
    if (ignoring) trigger.branches.emplace_back("**");
    for (const Field& item : field[ignoring ? "branches-ignore" : "branches"].items()) {
        if (item.parsed(branch_pattern))
            trigger.branches.push_back((ignoring ? "!" : "") + item.text());
    }
    trigger.tags_only = (field["tags"] || field["tags-ignore"]) && trigger.branches.empty();
    for (const char* key : {"tags", "tags-ignore", "paths", "paths-ignore", "inputs"}) {
        if (field[key]) warn_ignored(field[key], "--event sees only an event and a branch");
    }
}

Trigger read_event(const Located& name, Diagnostics& diagnostics) {
    if (!contains(keys::events, name.text)) {
        diagnostics.error(name.position, fmt::format("unknown event '{}'; {}", name.text,
                                                     suggestion(name.text, keys::events)));
    }
    return {.event = name.text};
}

}  // namespace

std::vector<Trigger> read_triggers(const Field& on) {
    std::vector<Trigger> triggers;
    if (!on.is_map()) {
        for (const Located& name : on.located_items())
            triggers.push_back(read_event(name, on.diagnostics()));
        return triggers;
    }
    for (const Field& entry : on.entries()) {
        Trigger& trigger = triggers.emplace_back(read_event(entry.key(), on.diagnostics()));
        if (trigger.event != "schedule") {
            read_filters(entry, trigger);
            continue;
        }
        for (const Field& item : entry.items()) {
            item.allow_keys({"cron", "timezone"});
            if (!item["cron"]) item.error("write a schedule as: - cron: \"0 2 * * *\"");
            const std::string zone = item["timezone"].parsed(checked_zone).value_or("UTC");
            if (item["cron"].parsed([](const std::string& line) { return Cron(line); }))
                trigger.timings.push_back({join(split(item["cron"].text(), " \t"), " "), zone});
        }
    }
    return triggers;
}

bool is_triggered(const std::vector<Trigger>& triggers, const std::string& event,
                  const std::string& branch) {
    constexpr std::string_view heads = "refs/heads/";
    const auto trigger = std::ranges::find(triggers, event, &Trigger::event);
    if (trigger == triggers.end() || trigger->tags_only) return false;
    if (trigger->branches.empty()) return true;
    if (branch.empty()) {
        throw InputError(
            fmt::format("'{}' triggers it only on some branches; add --branch", event));
    }
    const std::string name = branch.substr(branch.starts_with(heads) ? heads.size() : 0);
    bool triggered = false;
    for (const auto& filter : trigger->branches) {
        if (branch_pattern(filter).found_in(name)) triggered = !filter.starts_with('!');
    }
    return triggered;
}

}  // namespace daisyflow
