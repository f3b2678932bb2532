// The command line. Only this file knows CLI11.
#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "cli/commands.h"

namespace daisyflow::cli {
namespace {

// An empty id most often comes from a variable that a failed step has left unset.
std::string names_a_run(const std::string& id) {
    return id.empty() ? "the id is empty; give one, or leave it out for the latest run" : "";
}

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "daisyflow " DAISYFLOW_VERSION);
        app_.require_subcommand(0, 1);
        app_.footer(
            "Exit status: 0 all well; 1 a case failed, regressed or was cancelled, or a node did "
            "not\n"
            "pass; 2 bad input; 3 the cluster or the file system failed; 130 interrupted, and the\n"
            "run goes on.");
        add_workflow_commands();
        add_validation();
        add_run_commands();
        add_history_commands();
        add_hardware_commands();
    }

    int run(int argc, char** argv) {
        if (argc > 1 && argv[1][0] != '-' && lookup(actions_, argv[1]) == nullptr) {
            throw InputError(std::string("unknown command '") + argv[1] + "'; " +
                             suggestion(argv[1], names_of(actions_)));
        }
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? exit_ok : exit_bad_input;
        }
        if (!app_.get_subcommands().empty())
            return (*lookup(actions_, app_.get_subcommands()[0]->get_name()))(options_);
        std::cerr << app_.help();
        return exit_bad_input;
    }

private:
    using Action = int (*)(const Options&);

    CLI::App& add(const std::string& name, Action action, const std::string& purpose,
                  const std::string& example) {
        actions_.emplace_back(name, action);
        CLI::App& command = *app_.add_subcommand(name, purpose);
        command.footer("Example: daisyflow " + name + " " + example);
        if (action != init) command.add_flag("--json", options_.json, "Print JSON");
        return command;
    }

    CLI::App& add_for_run(const std::string& name, Action action, const std::string& purpose,
                          const std::string& example) {
        CLI::App& command = add(name, action, purpose, example);
        command
            .add_option("RUN", options_.run, "A run's id or the start of it; by default the latest")
            ->check(names_a_run);
        return command;
    }

    void add_terms(CLI::App& command) {
        command.add_flag("--detach", options_.detach, "Print the run's id and return at once");
        command.add_flag("--cancel-on-exit", options_.cancel_on_exit,
                         "Cancel the run if this process is interrupted or killed");
        command.add_option("--deadline", options_.deadline,
                           "Cancel the run after this long: minutes, 2h");
    }

    void add_workflow_commands() {
        const std::string files = "Workflows, or folders of them";
        CLI::App& submitting =
            add("submit", submit, "Run workflows, show progress and print the report",
                "bench.yaml --partition zinnia");
        submitting.add_option("FILE", options_.files, files)->required();
        add_terms(submitting);
        submitting.add_flag("--local", options_.local, "Run once on this machine, not on Slurm");
        submitting.add_flag("--dry-run", options_.dry_run,
                            "Show the cases, jobs and node-hours; run nothing");
        submitting
            .add_option("--partition", options_.partitions, "Run on these partitions instead: a,b")
            ->allow_extra_args(false)
            ->delimiter(',');
        // One string at a time: CLI11 would split a case's id at its brackets and commas.
        submitting
            .add_option_function<std::string>(
                "--only", [this](const std::string& pattern) { options_.only.push_back(pattern); },
                "Run only this benchmark or case; takes * and may be repeated")
            ->trigger_on_parse();
        submitting.add_option("--event", options_.event,
                              "Run only the workflows whose 'on' has this event");
        submitting.add_option("--branch", options_.branch,
                              "The event's branch; a pull request's target");

        submitting.add_flag("--confirm", options_.confirm,
                            "Measure again what looks regressed, and fail if it still does");
        submitting
            .add_option("--against", options_.against,
                        "Judge by this branch's history, and confirm")
            ->check([](const std::string& name) { return name.empty() ? "name a branch" : ""; });

        add("check", check, "Validate workflows and count their cases; needs no cluster", ".daisy/")
            .add_option("FILE", options_.files, files)
            ->required();
        CLI::App& starting =
            add("init", init, "Write a commented first workflow for this cluster", "bench.yaml");
        starting.add_option("FILE", options_.output, "By default bench.yaml");
        starting.add_option("--from", options_.name,
                            "Copy one that comes with daisyflow instead, such as quickstart");
        add("partitions", partitions, "Show partitions.yaml, or draft one",
            "--discover > draft.yaml")
            .add_flag("--discover", options_.discover, "Print a draft from what Slurm says");
    }

    void add_validation() {
        const auto is_given = [](const std::string& text) {
            return text.empty() ? "it is empty" : "";
        };
        CLI::App& command = add("validate", validate,
                                "Test every node of a partition, and say which are fit for service",
                                "zinnia --nodes 'zinnia[01-32]' --reservation new");
        command.add_option("PARTITION", options_.name, "Whose nodes to test");
        command.add_option("--nodes", options_.nodes, "Only these, as a hostlist")->check(is_given);
        command
            .add_option("--reservation", options_.reservation,
                        "Test its nodes inside this reservation")
            ->check(is_given);
        command
            .add_option("--workflow", options_.workflow,
                        "A file of your own, or burn-in; by default a quick one")
            ->check(is_given);
        command.add_option("--wait", options_.wait,
                           "How long to wait for a busy node: minutes, 2h; by default 10");
        command.add_flag("--drain", options_.drain, "Drain the nodes that fail");
        command
            .add_option("--drain-at-most", options_.drain_at_most,
                        "Nodes that may be drained: 3, or a share of the partition; by default 10%")
            ->check(is_given);
        command.add_flag("--local", options_.local, "Test this machine, without Slurm");
        command.add_flag("--dry-run", options_.dry_run,
                         "Show the cases, jobs and node-hours; run nothing");
        add_terms(command);
    }

    void add_run_commands() {
        add("list", list, "List the runs, the latest last", "--json");
        add_for_run("status", status, "Show how far a run is, and why it waits", "20261225-02");
        add_for_run("wait", wait, "Wait for a run and print its report", "20261225-02");
        add_for_run("logs", logs, "Print what builds and cases printed", "'solver[n=128]@zinnia'")
            .add_option("CASE", options_.pattern, "A benchmark, a case's id or 'build'; takes *");
        add_for_run("cancel", cancel, "Stop a run and keep what has finished", "20261225-02");
        CLI::App& resuming =
            add_for_run("resume", resume, "Run the cases that have no result", "--failed");
        resuming.add_flag("--failed", options_.failed, "Also those that failed or timed out");
        add_terms(resuming);
        CLI::App& pruning = add_for_run(
            "prune", prune,
            "Remove a finished run's builds and copies of the sources; keep its results",
            "20261225-02");
        pruning.add_flag("--all", options_.all, "Of every finished run")->excludes("RUN");
        CLI::App& reporting = add_for_run("report", report, "Print a run's report",
                                          "--format json --output report.json");
        reporting.add_option("--format", options_.format,
                             "text, json, html, markdown, junit or csv");
        reporting.add_option("--output", options_.output, "Write to this file");
    }

    void add_history_commands() {
        CLI::App& scheduling =
            add("schedule", schedule, "Have a workflow run at the times of its on.schedule",
                "add nightly.yaml --branch main");
        scheduling
            .add_option(
                "ACTION", options_.action,
                "add, list, remove, or run: one night now; a crontab line may use run-if-due")
            ->required();
        scheduling.add_option("WORKFLOW", options_.name,
                              "Its file; once added, also its name or id");
        scheduling.add_option("--branch", options_.branch,
                              "Follow this git branch, in a clone of its own");
        scheduling.add_flag("--local", options_.local, "On this machine, through cron");
        CLI::App& past = add("history", history, "Show a workflow's trends and change points",
                             "nightly --format csv");
        past.add_option("WORKFLOW", options_.name, "Its name or its file")->required();
        past.add_option("--format", options_.format, "text, json or csv");
        past.add_option("--branch", options_.branch, "Only this branch");
        past.add_option("--project", options_.project, "By default that of the working directory");
        past.add_flag("--all", options_.all, "Also the metrics that raise no alarm");
        CLI::App& comparing =
            add("compare", compare, "Hold run B against run A", "20261224 20261225");
        comparing.add_option("A", options_.name, "A run's id or the start of it")
            ->required()
            ->check(names_a_run);
        comparing.add_option("B", options_.run, "Likewise; by default the latest")
            ->check(names_a_run);
        add_for_run("accept", accept, "Make what changed in a run the new normal", "20261225-02");
        add("changes", changes, "Find the change points in the columns of a CSV file", "times.csv")
            .add_option("FILE", options_.name, "Labels in the first column, a series in each other")
            ->required();
    }

    void add_hardware_commands() {
        add("metrics", metrics, "List the metric keys, their units and their sources", "--json");
        add("kernels", kernels, "List the native kernels and their options", "--json");
        add("doctor", doctor, "Say which sources of figures work, and how to enable the others",
            "--partition zinnia")
            .add_option("--partition", options_.partitions,
                        "Look at a node of each of these instead: a,b")
            ->allow_extra_args(false)
            ->delimiter(',');
        CLI::App& ceilings = add("peak", peak, "Show a processor's theoretical ceilings",
                                 "'Xeon E5-2697 v3' --cores 1");
        ceilings.add_option("NAME", options_.name,
                            "A CPU, a GPU or a partition; without it, those known");
        ceilings.add_option("--cores", options_.cores,
                            "Busy cores or compute units; by default all");
        ceilings.add_option("--clock", options_.clock,
                            "In place of the stated one: 2.6GHz, 1000MHz");
        add("devices", devices, "List this node's processors and accelerators, with their peaks",
            "--measure")
            .add_flag("--measure", options_.measure, "Also run the kernels on each");
        CLI::App& probing = add("numerics", numerics, "Find out how this node's matrix units round",
                                "--recording gpu.txt --input fp16");
        probing.add_option("--device", options_.device, "cpu, cuda or cuda:1; by default all");
        probing.add_option("--recording", options_.recording,
                           "Fit the model to this file of inner products instead");
        probing.add_option("--input", options_.input,
                           "The format of the factors: fp16, bf16, tf32, e4m3, ...");
    }

    CLI::App app_{"Runs benchmark workflows on a Slurm cluster or on this machine.", "daisyflow"};
    Options options_;
    Named<Action> actions_;
};

}  // namespace
}  // namespace daisyflow::cli

int main(int argc, char** argv) {
    return daisyflow::report_errors([&] { return daisyflow::cli::CommandLine().run(argc, argv); });
}
