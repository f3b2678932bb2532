#include "workflow/inheritance.h"

#include <map>

namespace daisyflow {
namespace {

// `choose` decides where both have a key.
template <typename Choose>
YamlNode merge(const YamlNode& inherited, const YamlNode& own, const Choose& choose) {
    YamlNode merged{
        .kind = YamlNode::Kind::map, .position = own.position, .entries = inherited.entries};
    std::map<std::string, std::size_t> places;
    for (const auto& entry : inherited.entries) places.emplace(entry.key.text, places.size());
    for (const auto& entry : own.entries) {
        if (const auto place = places.find(entry.key.text); place != places.end()) {
            YamlEntry& old = merged.entries[place->second];
            old = {entry.key, choose(old, entry)};
        } else {
            merged.entries.push_back(entry);
        }
    }
    return merged;
}

Yaml merge_or_replace(const YamlEntry& inherited, const YamlEntry& own) {
    static const Strings merging{"env", "with", "slurm", "tags", "matrix", "extract", "expect"};
    if (!contains(merging, own.key.text) || !inherited.value->is_map() || !own.value->is_map()) {
        return own.value;
    }
    const auto replace = [](const YamlEntry&, const YamlEntry& entry) { return entry.value; };
    return std::make_shared<const YamlNode>(merge(*inherited.value, *own.value, replace));
}

}  // namespace

Yaml inherit(const Yaml& inherited, const Yaml& own) {
    YamlNode merged = merge(*inherited, *own, merge_or_replace);
    // A variant that says what to run replaces what its benchmark runs, of whichever kind.
    const auto says_what_runs = [](const std::string& key) {
        return key == "command" || key == "kernel" || key == "model";
    };
    const bool replaces = own->find("command") != nullptr || own->find("kernel") != nullptr ||
                          own->find("model") != nullptr;
    std::erase_if(merged.entries, [&](const YamlEntry& entry) {
        const std::string& key = entry.key.text;
        return key == "variants" || (replaces && says_what_runs(key) && own->find(key) == nullptr);
    });
    return std::make_shared<const YamlNode>(std::move(merged));
}

Yaml inheritable_part(const Yaml& parameters) {
    YamlNode part{.kind = YamlNode::Kind::map};
    for (const char* key : {"timeout", "slurm", "env", "modules", "container"}) {
        if (const auto* entry = parameters ? parameters->find(key) : nullptr)
            part.entries.push_back(*entry);
    }
    return std::make_shared<const YamlNode>(std::move(part));
}

std::size_t weight_of(const YamlNode& node) {
    constexpr std::size_t per_value = 64;
    std::size_t weight = per_value + node.text.size();
    for (const auto& item : node.items) weight += weight_of(*item);
    for (const auto& entry : node.entries)
        weight += entry.key.text.size() + weight_of(*entry.value);
    return weight;
}

}  // namespace daisyflow
