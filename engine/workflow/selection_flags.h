// Reads the arguments of --set, --tag and --exclude.
#pragma once

#include "workflow/case_selection.h"

namespace daisyflow {

// Each flag's arguments, as they were typed.
struct SelectionFlags {
    Strings set;   // NAME=VALUE,VALUE
    Strings tags;  // NAME or NAME=VALUE
    Strings excluded;
};

// Throws InputError.
void add_to_selection(const SelectionFlags& flags, CaseSelection& selection);

}  // namespace daisyflow
