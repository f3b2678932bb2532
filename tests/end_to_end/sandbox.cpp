#include "tests/end_to_end/sandbox.h"

#include <sys/wait.h>

#include <csignal>

#include "base/time.h"
#include "process/signals.h"

namespace daisyflow::test {
namespace {

// Generous, since it only ends a test that has failed.
constexpr double patience = 120;

constexpr const char* prelude = R"(cluster() { "$CLUSTER_SCRIPT" "$1" "$T/cluster" "${@:2}"; }
)";

int status_of(const Outcome& outcome) {
    return outcome.end == Outcome::End::exited ? outcome.code : -outcome.code - 1;
}

}  // namespace

json Ran::document() const {
    INFO(out, err);
    REQUIRE(json::accept(out));
    return json::parse(out);
}

Background::~Background() {
    if (pid_ == 0) return;
    signal(SIGKILL);
    ::waitpid(pid_, nullptr, 0);
}

void Background::signal(int number) const {
    ::kill(-pid_, number);  // the whole group, as a terminal does
}

int Background::finish() {
    int status = 0;
    const double end = steady_time() + patience;
    while (::waitpid(pid_, &status, WNOHANG) == 0) {
        if (steady_time() > end) FAIL("it did not end: ", output());
        wait_for_event(0.1);
    }
    pid_ = 0;
    return status_of(Outcome::from_wait_status(status));
}

Sandbox::Sandbox()
    : environment{
          {"PATH", (binary_dir / "bin").string() + ":/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"},
          {"CLUSTER_SCRIPT", source_dir / "scripts/dev-cluster.sh"}} {
    make_directories(project());
    environment["HOME"] = environment["T"] = root();
    environment["DAISYFLOW_HOME"] = root() / "home";
    // So that nothing can reach a Slurm of the host's.
    environment["SLURM_CONF"] = root() / "cluster/slurm.conf";
    // Or the local runs of all tests would take turns.
    environment["DAISYFLOW_LOCK_FILE"] = root() / "lock";
    if (const std::string way = variable("DAISYFLOW_SLURM"); !way.empty())
        environment["DAISYFLOW_SLURM"] = way;
    // A Slurm task has $T from here.
    scratch_.write(".bash_profile", "export T=$HOME\n");
}

Sandbox::~Sandbox() {
    const char* stop =
        has_cluster_ ? "cluster down"
                     : "for run in $(ls $DAISYFLOW_HOME/runs); do daisyflow cancel $run; done";
    try {
        static_cast<void>(run(stop));
    } catch (const std::exception& error) {
        MESSAGE(error.what());
    }
}

bool Sandbox::start_cluster(const std::string& extra_conf) {
    const bool is_there = run("type slurmctld slurmd munged sbatch").status == 0;
    if (skip_unless(is_there, "slurm")) return false;
    has_cluster_ = true;
    must("EXTRA_CONF=" + shell_quoted(extra_conf) + " cluster up");
    return true;
}

std::string Sandbox::trace(const std::string& name) const {
    return join(split(read_if_present(root() / name).value_or(""), "\n"), " ");
}

Ran Sandbox::run(const std::string& script) const {
    const CapturedProcess captured =
        capture({{"bash", "-c", prelude + script}, &environment, project()}, patience);
    return {status_of(captured.outcome), captured.output, captured.errors};
}

std::string Sandbox::must(const std::string& script) const {
    const Ran ran = run("set -eo pipefail\n" + script);
    INFO(script, "\n", ran.out, ran.err);
    REQUIRE(ran.status == 0);
    return std::string(trim(ran.out));
}

Background Sandbox::start(const std::string& command) const {
    const Path log = root() / ("background-" + random_hex(6));
    const Descriptor output = open_for_append(log);
    return {start_detached({{"bash", "-c", "exec " + command},
                            &environment,
                            project(),
                            -1,
                            output.get(),
                            output.get()}),
            log};
}

json Sandbox::submit(const std::string& workflow, int expected_status,
                     const std::string& flags) const {
    write("bench.yaml", workflow);
    const Ran ran = run(std::string("daisyflow submit bench.yaml --json ") +
                        (has_cluster_ ? "" : "--local ") + flags);
    INFO(ran.out, ran.err);
    CHECK(ran.status == expected_status);
    return ran.document();
}

void Sandbox::await(const std::string& script) const {
    const double end = steady_time() + patience;
    while (run(script).status != 0) {
        if (steady_time() > end) FAIL("this never came true: ", script);
        sleep_unless_stopped(0.05);
    }
}

void Sandbox::await_empty_queue() const {
    await("test -z \"$(squeue -h)\"");
}

json Sandbox::await_report() const {
    await("test -e $DAISYFLOW_HOME/runs/*/report.json");
    return run("cat $DAISYFLOW_HOME/runs/*/report.json").document();
}

const json& find_case(const json& report, const std::string& id) {
    for (const json& one : report.at("cases")) {
        if (one.at("id") == id) return one;
    }
    throw std::runtime_error("there is no case " + id + " in " + report.dump());
}

double value_of(const json& one, const std::string& key) {
    INFO(one.dump());
    REQUIRE(one.at("metrics").at(key).at("value").is_number());
    return one["metrics"][key]["value"];
}

std::string statuses(const json& report) {
    Strings all;
    for (const json& one : report.at("cases")) all.push_back(one.at("status"));
    return join(all, " ");
}

}  // namespace daisyflow::test
