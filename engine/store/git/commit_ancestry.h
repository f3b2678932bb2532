// Finds the commits of a history that came after the one that is checked out. Their figures are no
// baseline for it. A CI's clone often lacks them, and then the order of the runs is used instead.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/git/checkout_status.h"
#include "store/history_files.h"

namespace daisyflow {

// For the target of `--against`: the commits that are not ancestors of the checkout. Returns
// nothing if the clone is too shallow to tell. Throws GitFailure.
[[nodiscard]] std::optional<Strings> commits_not_merged(const std::vector<RecordedCommit>& recorded,
                                                        const Checkout& checkout,
                                                        const std::string& branch);

// For the checkout's own branch: the commits that descend from the checkout. One that was amended
// or rebased does not, so such a branch keeps its history. Throws GitFailure.
[[nodiscard]] Strings descendants_in(const std::vector<RecordedCommit>& recorded,
                                     const Checkout& checkout);

}  // namespace daisyflow
