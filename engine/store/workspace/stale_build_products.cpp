#include "store/workspace/stale_build_products.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "base/regex_and_glob.h"
#include "base/text.h"

namespace daisyflow {
namespace {

using namespace std::string_view_literals;

// The targets that makefiles name without using variables.
struct Targets {
    std::set<std::string> all;

    // These are made from the build's options alone, so no source could be newer than they are.
    std::set<std::string> from_options;
};

// A rule such as `%.h: %.h.in` makes the files for which its first prerequisite exists.
void add_pattern_targets(const std::string& target, const std::string& source, const FileTree& tree,
                         Targets& targets) {
    const auto stem_at = target.find('%');
    const auto source_at = source.find('%');
    if (source_at == std::string::npos) return;
    const std::string start = target.substr(0, stem_at);
    const std::string end = target.substr(stem_at + 1);
    for (auto entry = tree.entries.lower_bound(start);
         entry != tree.entries.end() && entry->first.starts_with(start); ++entry) {
        const std::string& name = entry->first;
        if (name.size() < target.size() || !name.ends_with(end)) continue;
        const std::string stem = name.substr(stem_at, name.size() + 1 - target.size());
        if (tree.entries.contains(std::string(source).replace(source_at, 1, stem)))
            targets.all.insert(name);
    }
}

void add_targets(const std::string& makefile, const FileTree& tree, const Strings& options,
                 Targets& targets) {
    static const Pattern rule(R"(^[\w./+%-][\w./+% -]*:(?:[^=\n].*)?$(?:\n\t.*)*)");
    static const Pattern reference(R"(\$[({$]+(\w+))");
    constexpr std::size_t most_bytes = 1U << 20U;
    const auto named = [&](const std::string& word) {
        return (Path(makefile).parent_path() / word).lexically_normal().string();
    };
    const auto add_rule = [&](std::string_view text) {
        const auto colon = text.find(':');
        const Strings sources =
            split(text.substr(colon + 1, text.find_first_of(";|#\n") - colon - 1), " \t:");
        bool uses_option = false;
        reference.for_each_match(text, [&](std::string_view name) {
            uses_option = uses_option || contains(options, name);
        });
        for (const auto& target : split(text.substr(0, colon), " ")) {
            if (!contains(target, '%')) targets.all.insert(named(target));
            if (sources.empty() && uses_option) targets.from_options.insert(named(target));
            if (!sources.empty() && contains(target, '%'))
                add_pattern_targets(named(target), named(sources[0]), tree, targets);
        }
    };
    rule.for_each_match(
        read_if_present(tree.entries.at(makefile).source, 0, most_bytes).value_or(""), add_rule);
    targets.all.erase(makefile);
}

Targets targets_of_makefiles(const FileTree& tree, const Strings& options) {
    Targets targets;
    for (const auto& [name, entry] : tree.entries) {
        const std::string file = lower_case(Path(name).filename().string());
        if (entry.kind == TreeEntry::Kind::file && (file == "makefile" || file == "gnumakefile"))
            add_targets(name, tree, options, targets);
    }
    return targets;
}

}  // namespace

bool is_compiled(const Path& file) {
    // ELF, archives, and the bitcode of LLVM's link-time optimisation.
    constexpr std::array starts{"\177ELF"sv, "!<arch>"sv, "!<thin>"sv, "BC\xC0\xDE"sv};
    if (file.extension() == ".class" || file.extension() == ".gch") return true;
    const std::string start = read_if_present(file, 0, 8).value_or("");
    return std::ranges::any_of(starts, [&](auto known) { return start.starts_with(known); });
}

void backdate_build_products(FileTree& sources, const Strings& options) {
    const Targets targets = targets_of_makefiles(sources, options);
    std::erase_if(sources.entries, [&](const auto& entry) {
        return entry.second.kind == TreeEntry::Kind::file && !entry.second.is_in_git &&
               targets.from_options.contains(entry.first);
    });
    // Each rank is backdated as a whole, which keeps the order of the files within it.
    enum Rank { tracked, untracked, product };
    std::array<std::vector<TreeEntry*>, 3> ranks;
    for (auto& [name, entry] : sources.entries) {
        if (entry.kind != TreeEntry::Kind::file) continue;
        const bool is_product =
            (!entry.is_in_git && targets.all.contains(name)) || is_compiled(entry.source);
        const Rank of_source = entry.is_in_git ? tracked : untracked;
        ranks.at(is_product ? product : of_source).push_back(&entry);
    }
    constexpr std::int64_t gap = 2'000'000'000;  // some file systems keep only whole seconds
    std::int64_t oldest = std::numeric_limits<std::int64_t>::max();
    for (const auto& rank : ranks) {
        if (rank.empty()) continue;
        const std::int64_t newest = std::ranges::max(rank, {}, &TreeEntry::modified)->modified;
        const std::int64_t shift = newest + gap > oldest ? newest + gap - oldest : 0;
        for (TreeEntry* entry : rank) {
            entry->modified -= shift;
            oldest = std::min(oldest, entry->modified);
        }
    }
}

}  // namespace daisyflow
