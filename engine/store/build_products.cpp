#include "store/build_products.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "base/pattern.h"
#include "base/text.h"

namespace daisyflow {
namespace {

using namespace std::string_view_literals;

// The files that makefiles name as targets, where they do so without variables.
std::set<std::string> targets_of_makefiles(const FileTree& tree) {
    constexpr std::size_t most_bytes = 1U << 20U;
    const Pattern rule(R"(^([\w./+-][\w./+ -]*):(?:[^=]|$))");
    std::set<std::string> targets;
    for (const auto& [name, entry] : tree.entries) {
        const std::string file = lower_case(Path(name).filename().string());
        if (entry.kind != TreeEntry::Kind::file || (file != "makefile" && file != "gnumakefile"))
            continue;
        const Path folder = Path(name).parent_path();
        rule.for_each_match(read_if_present(entry.source, 0, most_bytes).value_or(""),
                            [&](std::string_view line) {
                                for (const auto& target : split(line, " "))
                                    targets.insert((folder / target).lexically_normal());
                            });
        targets.erase(name);
    }
    return targets;
}

}  // namespace

bool is_compiled(const Path& file) {
    // ELF, archives, and the bitcode of LLVM's link-time optimisation.
    constexpr std::array starts{"\177ELF"sv, "!<arch>"sv, "!<thin>"sv, "BC\xC0\xDE"sv};
    if (file.extension() == ".class" || file.extension() == ".gch") return true;
    const std::string start = read_if_present(file, 0, 8).value_or("");
    return std::ranges::any_of(starts, [&](auto magic) { return start.starts_with(magic); });
}

void backdate_build_products(FileTree& sources) {
    // Each rank is moved as a whole, so that what was out of date within it stays so.
    enum Rank { tracked, untracked, product };
    const std::set<std::string> targets = targets_of_makefiles(sources);
    std::array<std::vector<TreeEntry*>, 3> ranks;
    for (auto& [name, entry] : sources.entries) {
        if (entry.kind != TreeEntry::Kind::file) continue;
        const bool is_product =
            (!entry.is_in_git && targets.contains(name)) || is_compiled(entry.source);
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
