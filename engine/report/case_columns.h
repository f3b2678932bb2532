// The first columns of a text table of cases, which say what case each row is.
#pragma once

#include <cstddef>
#include <vector>

#include "model/run_plan.h"
#include "report/text_table.h"

namespace daisyflow {

struct CaseColumns {
    TableColumns columns;
    std::vector<Strings> rows;  // one for each case
};

// Whether any id of the cases from `first` to before `end` takes over half of the output's width.
[[nodiscard]] bool has_long_ids(const Plan& plan, std::size_t first, std::size_t end);

// Short ids are one column. Long ones are split into the benchmark, the parameters and the
// partition, so that the table gives what the cases share only once. `reserved_width` is
// the room to leave for other columns.
[[nodiscard]] CaseColumns case_columns(const Plan& plan, std::size_t first, std::size_t end,
                                       std::size_t reserved_width = 0);

}  // namespace daisyflow
