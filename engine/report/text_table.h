// Tables that fit the width of a terminal. Every command prints its tables through format_table.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/named_values.h"
#include "report/text_wrapping.h"

namespace daisyflow {

// What the cells of a column hold.
enum class Cell {
    group,       // A key in the first column that several rows share. If the table is too wide,
                 // it stands on a line of its own above those rows.
    key,         // A name that identifies the row. The keys are the first columns.
    word,        // A short text that stays on one line, such as a status.
    number,      // It is aligned to the right and stays on one line.
    annotation,  // It stays beside the number in the column before it, and has no heading.
    text,        // It wraps if the table is too wide.
    reason       // A text that becomes a note below the table if three or more rows have it.
};

enum class Priority {
    high,        // What the user came for. Other cells wrap to keep it in the first table.
    low,         // It continues in a further table if there is no room.
    bookkeeping  // The same, and if all rows agree, it is given once above the table.
};

struct TableColumn {
    std::string heading;
    Cell cell = Cell::word;
    Priority priority = Priority::high;
};
using TableColumns = std::vector<TableColumn>;

// Nothing is cut off: a cell wraps, or its column continues in a further table that repeats the
// keys, or numbers the rows if the keys are long. Empty columns are left out, rows may lack their
// last cells, and cells are made printable.
[[nodiscard]] std::string format_table(const TableColumns& columns,
                                       const std::vector<Strings>& rows,
                                       std::size_t width = output_width());

// From pairs of a subject and a remark, gives each remark once: "cuda:0, cuda:1: no driver".
[[nodiscard]] std::string format_remarks(const Pairs& remarks);

}  // namespace daisyflow
