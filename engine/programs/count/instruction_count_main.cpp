// daisyflow-count FOLDER: adds up the operations in callgrind's files. It is a separate program so
// that the worker stays small, and can start on a node without the disassemblers.
#include <iostream>

#include "base/error.h"
#include "metrics/counted/counts_json.h"
#include "programs/count/operation_totals.h"

int main(int argc, char** argv) {
    using namespace daisyflow;
    return report_errors([&] {
        if (argc != 2) throw InputError("daisyflow-count is started by daisyflow, not by hand");
        std::cout << json_line(nlohmann::json(total_operations(read_dumps(argv[1])))) << '\n';
        return exit_ok;
    });
}
