// The real program in a folder of its own, with or without a real Slurm of its own.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/text.h"
#include "process/run_process.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {

using nlohmann::json;

struct Ran {
    int status = 0;
    std::string out;
    std::string err;

    [[nodiscard]] json document() const;
};

// A process that goes on while the test does. Its output goes to `log`.
class Background {
public:
    Background(pid_t pid, Path log) : pid_(pid), log_(std::move(log)) {}
    Background(const Background&) = delete;
    Background& operator=(const Background&) = delete;
    ~Background();

    [[nodiscard]] pid_t pid() const { return pid_; }
    void signal(int number) const;
    [[nodiscard]] std::string output() const { return read_file(log_); }

    // Waits for its exit status.
    int finish();

private:
    pid_t pid_;
    Path log_;
};

class Sandbox {
public:
    Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;
    ~Sandbox();

    // False, with the test marked as skipped, where Slurm's daemons are not installed.
    [[nodiscard]] bool start_cluster(const std::string& extra_conf = "");

    // The folder that scripts start in. The runs and the cluster lie beside it.
    [[nodiscard]] Path project() const { return scratch_.path() / "project"; }
    [[nodiscard]] Path root() const { return scratch_.path(); }
    void write(const Path& name, const std::string& content) const {
        scratch_.write("project" / name, content);
    }

    // A file that a workflow wrote under $T, outside any workspace; "" if there is none.
    [[nodiscard]] std::string trace(const std::string& name) const;

    // Runs a bash script, with daisyflow in its PATH. `cluster` is dev-cluster.sh for its cluster.
    [[nodiscard]] Ran run(const std::string& script) const;

    // The same for one that must succeed; gives its output, trimmed.
    std::string must(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] Background start(const std::string& command) const;

    // Submits the text as bench.yaml, on the cluster if there is one, and gives the report.
    [[nodiscard]] json submit(const std::string& workflow, int expected_status = 0,
                              const std::string& flags = "") const;

    // Waits until the script succeeds, and fails the test if it never does.
    void await(const std::string& script) const;
    void await_empty_queue() const;
    // The report.json of the only run, which is written with no client alive.
    [[nodiscard]] json await_report() const;

    Environment environment;

private:
    Scratch scratch_;
    bool has_cluster_ = false;
};

[[nodiscard]] const json& find_case(const json& report, const std::string& id);
[[nodiscard]] double value_of(const json& one, const std::string& key);

// Of all cases, separated by spaces.
[[nodiscard]] std::string statuses(const json& report);

}  // namespace daisyflow::test
