// Which commits of a history came after the one that is checked out. Their figures are no baseline
// for it. A CI's clone often lacks them, and then the order of the history's runs stands in.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/git/checkout_status.h"
#include "store/history_files.h"

namespace daisyflow {

// Of a branch that the checkout is held against: those that are not its ancestors. Nothing if the
// clone is too shallow to tell. Throws GitFailure.
[[nodiscard]] std::optional<Strings> commits_not_merged(const std::vector<RecordedCommit>& recorded,
                                                        const Checkout& checkout,
                                                        const std::string& branch);

// Of the checkout's own branch: its descendants. A commit that was amended or rebased is none, so
// such a branch keeps its history. Throws GitFailure.
[[nodiscard]] Strings descendants_in(const std::vector<RecordedCommit>& recorded,
                                     const Checkout& checkout);

}  // namespace daisyflow
