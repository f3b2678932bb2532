// A validation reads only the past runs that still matter, and finds the same as in all of them.
#include "validation/peer_history_reader.h"

#include <fmt/core.h>

#include <cstdlib>

#include "store/history_files.h"
#include "tests/support/scratch.h"
#include "tests/support/simulated_validation.h"

namespace daisyflow::test {
namespace {

const HistoryKey stored_key{"validation", "w", "p"};

// Stores run NUMBER, in which every node reaches 100 + NUMBER / 100 GB/s but for the slow ones.
void store_validation(int number, const std::string& nodes, const Strings& slow_nodes = {}) {
    Fleet fleet(nodes, printing);
    fleet.plan.run = fmt::format("{:02}", number);
    fleet.plan.lineage = stored_key;
    fleet.validate([&](const Strings& on, int) {
        return printed(contains(slow_nodes, on[0]) ? 50 : 100 + number / 100.0);
    });
    add_to_history(peer_history_entry_of(fleet.report));
}

// The run of each node's earlier pass, then the failures, then the number of warnings.
std::string read_before(const std::string& run) {
    Fleet fleet("n1", printing);
    fleet.plan.run = run;
    fleet.plan.lineage = stored_key;
    fleet.validate(slow({}));
    Strings warnings;
    const PeerHistory history = read_peer_history(fleet.plan, warnings);
    std::string text;
    for (const auto& pass : history.figures_like(fleet.plan, 0, figures_in(fleet.report)[0].kind))
        text += fmt::format("{}:{} ", pass.nodes, pass.run);
    for (const char* node : {"n1", "n2", "n3", "n4"}) {
        if (!history.failures_of(node).empty()) text += fmt::format("{} failed ", node);
    }
    return text + std::to_string(warnings.size());
}

Path file_of(const std::string& run) {
    return history_index_file(stored_key).replace_filename(run + ".tsv");
}

}  // namespace

TEST_CASE("superseded validations are not read again, and first passes and failures stay") {
    const Scratch home;
    ::setenv("DAISYFLOW_HOME", home.path().c_str(), 1);
    for (int number = 1; number <= 20; ++number) {
        if (number == 7) {
            store_validation(number, "n[1-4]", {"n2", "n3"});
        } else {
            store_validation(number, number < 7 ? "n[1-3]" : "n[1,3]");
        }
        static_cast<void>(read_before(fmt::format("{:02}", number + 1)));
    }
    const std::string expected = "n1:01 n2:01 n3:01 n4:07 n2 failed 0";
    CHECK(read_before("99") == expected);
    CHECK(std::ranges::count(split(read_file(history_index_file(stored_key)), "\t\n"), "needed") ==
          4);

    SUBCASE("a superseded file is not opened unless it has changed") {
        const auto modified = std::filesystem::last_write_time(file_of("10"));
        replace_file(file_of("10"), "damaged");
        std::filesystem::last_write_time(file_of("10"), modified);
        CHECK(read_before("99") == expected);
        std::filesystem::last_write_time(file_of("10"), modified + std::chrono::seconds(1));
        CHECK(read_before("99") == "n1:01 n2:01 n3:01 n4:07 n2 failed 1");
    }
    SUBCASE("a superseded run can be accepted") {
        REQUIRE(accept_in_history(stored_key, "10"));
        CHECK(read_before("99") == "n1:10 n3:10 n2 failed 0");
        CHECK(read_before("99") == "n1:10 n3:10 n2 failed 0");
    }
    SUBCASE("a needed run can be deleted") {
        remove_tree(file_of("01"));
        CHECK(read_before("99") == "n1:02 n2:02 n3:02 n4:07 n2 failed 0");
    }
    SUBCASE("a resumed run sees the history as it was") {
        CHECK(read_before("09") == expected);
        CHECK(read_before("99") == expected);
    }
    SUBCASE("a damaged index is ignored") {
        replace_file(history_index_file(stored_key), "damaged\n\t\n");
        CHECK(read_before("99") == expected);
    }
}

}  // namespace daisyflow::test
