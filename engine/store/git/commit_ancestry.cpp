#include "store/git/commit_ancestry.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

using Hashes = std::unordered_set<std::string>;
using Commits = std::span<const RecordedCommit>;

bool is_hash(const std::string& text) {
    return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// `git rev-list`, starting from those of the commits that the clone has.
Hashes walk_from(Commits commits, const Strings& options, const Checkout& checkout) {
    std::string input;
    for (const RecordedCommit& commit : commits) {
        if (is_hash(commit.hash)) input += commit.hash + '\n';
    }
    // With --missing, a partial clone does not try to fetch the others.
    Strings arguments{"rev-list", "--missing=allow-any", "--ignore-missing", "--stdin"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    arguments.emplace_back("--");
    const Strings lines = split(git_output(arguments, checkout.folder, {}, input), "\n");
    return {lines.begin(), lines.end()};
}

// The parents at which a shallow clone cuts off the checkout's history; none if it is whole.
Hashes parents_cut_off(const Checkout& checkout) {
    // The raw format shows a commit's true parents, and indents its message.
    const std::string roots = git_output(
        {"rev-list", "--max-parents=0", "--format=raw", checkout.commit, "--"}, checkout.folder);
    Hashes parents;
    for (const auto& line : split(roots, "\n")) {
        if (line.starts_with("parent ")) parents.insert(line.substr(line.find(' ') + 1));
    }
    return parents;
}

// Tells which of some commits the clone has, and which of them are ancestors of the checkout.
class Ancestry {
public:
    Ancestry(Commits commits, const Checkout& checkout)
        : present_(walk_from(commits, {"--no-walk", checkout.commit}, checkout)),
          beyond_(walk_from(commits, {"^" + checkout.commit}, checkout)),
          cut_off_(parents_cut_off(checkout)) {}

    [[nodiscard]] bool is_whole() const { return cut_off_.empty(); }
    [[nodiscard]] bool has(const std::string& hash) const { return present_.contains(hash); }

    // The checkout's own commit counts. A shallow clone may miss some ancestors.
    [[nodiscard]] bool is_ancestor(const std::string& hash) const {
        return cut_off_.contains(hash) || (has(hash) && !beyond_.contains(hash));
    }

    // The commits that were first run after all known ancestors, or nothing if no ancestor was run.
    [[nodiscard]] std::optional<Commits> run_after_ancestors(Commits recorded) const {
        const auto last = std::find_if(recorded.rbegin(), recorded.rend(),
                                       [&](const auto& one) { return is_ancestor(one.hash); });
        if (last == recorded.rend()) return std::nullopt;
        return Commits(last.base(), recorded.end());
    }

private:
    Hashes present_;
    Hashes beyond_;  // not reached from the checkout's commit
    Hashes cut_off_;
};

}  // namespace

std::optional<Strings> commits_not_merged(const std::vector<RecordedCommit>& recorded,
                                          const Checkout& checkout, const std::string& branch) {
    if (recorded.empty()) return Strings();
    const std::string tip = git_output(
        {"for-each-ref", "--count=1", "--format=%(objectname)", "refs/remotes/origin/" + branch},
        checkout.folder);
    std::vector<RecordedCommit> asked = recorded;
    asked.push_back({tip});
    const Ancestry ancestry(asked, checkout);
    const auto candidates =
        ancestry.is_whole() ? Commits(recorded) : ancestry.run_after_ancestors(recorded);
    if (!candidates) return ancestry.is_ancestor(tip) ? std::optional(Strings()) : std::nullopt;
    Strings later;
    for (const RecordedCommit& commit : *candidates) {
        if (!ancestry.is_ancestor(commit.hash)) later.push_back(commit.hash);
    }
    return later;
}

Strings descendants_in(const std::vector<RecordedCommit>& recorded, const Checkout& checkout) {
    if (recorded.empty()) return {};
    const Ancestry ancestry(recorded, checkout);
    Hashes descendants = walk_from(recorded, {"--ancestry-path", "^" + checkout.commit}, checkout);
    // A commit that the clone cannot place is a descendant if it was first run after the checkout's
    // own commit. If that was never run, its date is used, which rules out amended commits.
    const auto own = std::ranges::find(recorded, checkout.commit, &RecordedCommit::hash);
    const bool was_run = own != recorded.end();
    const Commits candidates = was_run ? Commits(own + 1, recorded.end())
                                       : ancestry.run_after_ancestors(recorded).value_or(Commits());
    const std::string made =
        git_output({"rev-list", "--timestamp", "-1", checkout.commit, "--"}, checkout.folder);
    const double made_by = parse_number(made.substr(0, made.find(' '))).value_or(0) + 1;
    for (const RecordedCommit& commit : candidates) {
        const bool is_placed =
            ancestry.is_ancestor(commit.hash) || (ancestry.is_whole() && ancestry.has(commit.hash));
        if (!is_placed && (was_run || commit.first_run > made_by)) descendants.insert(commit.hash);
    }
    Strings later;
    for (const RecordedCommit& commit : recorded) {
        if (descendants.contains(commit.hash)) later.push_back(commit.hash);
    }
    return later;
}

}  // namespace daisyflow
