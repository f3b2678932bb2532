// Checks the ECC errors of a node's memory, or of one of its GPUs.
//
// NVIDIA's driver counts them since it was loaded, and for the GPU's whole life. Without
// persistence mode the first count restarts whenever the last program leaves the GPU, and under MIG
// it may be missing. So the errors of a burn-in are found by how the lifetime count has grown.
#pragma once

#include "hardware/inventory_reader.h"
#include "validation/inventory/expected_hardware_check.h"

namespace daisyflow {

// `first` is the node's first inventory of this run, and empty if `inventory` is that one.
void check_ecc(const InventoryReader& inventory, const InventoryReader& first,
               const CheckedPart& part, InventoryFindings& findings);

}  // namespace daisyflow
