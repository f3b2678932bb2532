// daisyflow-count FOLDER: weighs what callgrind left there. It is a program of its own so that the
// worker stays small, and starts on a node without the disassemblers.
#include <iostream>

#include "base/error.h"
#include "metrics/counted/counts_json.h"
#include "programs/count/operation_totals.h"

int main(int argc, char** argv) {
    using namespace daisyflow;
    return report_errors([&] {
        if (argc != 2) throw InputError("daisyflow-count is started by daisyflow, not by hand");
        std::cout << json_line(nlohmann::json(tally(read_dumps(argv[1])))) << '\n';
        return exit_ok;
    });
}
