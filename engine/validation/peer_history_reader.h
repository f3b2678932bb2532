// Reads the earlier validations that concern a plan's nodes, without reading every past run.
//
// PeerHistory needs only the first and the last results of each node, and most runs hold neither.
// The file `index` in each history's folder lists the runs that have been read, so that the
// superseded ones can be skipped next time:
//
//     DIGEST                                    of the ids of all accepted validations
//     RUN  MODIFICATION-TIME  needed|superseded
//
// The index is only a cache. The whole history is read again if the index is missing, if a listed
// run has changed, or if another run has been accepted.
#pragma once

#include "validation/peer_history.h"

namespace daisyflow {

// Covers the runs before the plan's. Histories that cannot be read are named in `warnings`.
[[nodiscard]] PeerHistory read_peer_history(const Plan& plan, Strings& warnings);

}  // namespace daisyflow
