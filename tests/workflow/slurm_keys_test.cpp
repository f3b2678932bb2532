// The `slurm` keys, sbatch's options among them, and the defaults from the shell and the site.
#include "dispatch/sbatch_arguments.h"
#include "model/history_series_key.h"
#include "model/sbatch_options.h"
#include "submit/sbatch_variables.h"
#include "tests/support/workflows.h"

namespace daisyflow::test {
namespace {

// The options of sbatch that depend on the resources.
std::string options_for(const Resources& resources) {
    Strings arguments = sbatch_arguments({.resources = resources});
    for (const auto& usual : sbatch_arguments({.resources = {.exclusive = false}}))
        std::erase(arguments, usual);
    return join(arguments, " ");
}

Site site_with(const std::string& defaults, Diagnostics& diagnostics) {
    const std::string text = "partitions: {p: {slurm: {" + defaults + "}}}";
    return read_site(parse_yaml(text, diagnostics), diagnostics);
}

Expanded expand_with(const std::string& keys, const std::string& defaults = "",
                     const Environment& variables = {}, const std::string& start = "") {
    Diagnostics diagnostics("partitions.yaml");
    const Site site = site_with(defaults, diagnostics);
    REQUIRE(diagnostics.errors() == Strings());
    return expand_text(start + "\nsteps: {build: make, run: {b: {" + keys + "}}}",
                       {.default_partition = "p",
                        .nodes = {{"p", {{.name = "n1"}, {.name = "n2"}, {.name = "n3"}}}},
                        .slurm_defaults = {{"p", slurm_defaults_of(read_sbatch_variables(variables),
                                                                   site.find("p"))}}});
}

std::string request_of(const Expanded& expanded) {
    const Plan& plan = expanded.plan;
    return expanded.errors.empty() ? options_for(plan.shapes[plan.cases.at(0).shape].resources)
                                   : expanded.errors;
}

std::string asked(const std::string& slurm, const std::string& defaults = "",
                  const Environment& variables = {}) {
    return request_of(expand_with("command: x, slurm: {" + slurm + "}", defaults, variables));
}

}  // namespace

TEST_CASE("each slurm key becomes its option of sbatch") {
    for (const auto& row :
         Pairs{{"", ""},
               {"memory: 0", "--mem=0"},
               {"memory: 0G", "--mem=0"},
               {"memory_per_cpu: 1G", "--mem-per-cpu=1024"},
               {"tasks_per_node: 2", "--nodes=1 --ntasks=2 --ntasks-per-node=2"},
               {"tasks_per_node: 2, nodes: 3", "--nodes=3 --ntasks=6 --ntasks-per-node=2"},
               {"tasks_per_node: 2, tasks: 5", "--nodes=3 --ntasks=5 --ntasks-per-node=2"},
               {"gres: 'nvme:1,gpu:a10'", "--gres=gpu:a10:1,nvme:1"},
               {"gres: [gpu], hint: NoMultithread", "--gres=gpu:1 --hint=nomultithread"},
               {"gpus: 2, gres: 'tmp:10G'", "--gres=gpu:2,tmp:10G"},
               {"exclude: ['n[1-2]', m]", "--exclude=n[1-2],m"}}) {
        CAPTURE(row.first);
        CHECK(asked("exclusive: false, " + row.first) == row.second);
    }
    const Plan plan = expand_with(
                          "command: x, matrix: {n: [2], o: ['']}, slurm: {options: "
                          "['-L a:$n', $o], memory_per_cpu: $n}",
                          "", {}, "parameters: {slurm: {memory: 1G}}")
                          .plan;
    CHECK(options_for(plan.shapes.at(plan.cases.at(0).shape).resources) ==
          "--mem-per-cpu=2 --exclusive --licenses=a:2");
}

TEST_CASE("an option is understood in every spelling that sbatch takes") {
    for (const char* text : {"--licenses=a:2", "--lic=a:2", "--licenses a:2", "-La:2", "-L a:2",
                             "--licenses=\"a:2\"", "-L 'a:2'"})
        CHECK(canonical_sbatch_option(text) == "--licenses=a:2");
    CHECK(canonical_sbatch_option("-O") == "--overcommit");
    CHECK(canonical_sbatch_option("--nice=-5") == "--nice=-5");
    CHECK(canonical_sbatch_option("--container-image=a;b") == "--container-image=a;b");
    for (const auto& row : Pairs{{"--array=1-3", "--array cannot be an option; daisyflow makes"},
                                 {"-o out", "--output cannot be an option"},
                                 {"--wait", "--wait cannot be an option"},
                                 {"--wr=true", "--wrap cannot be an option; use 'command'"},
                                 {"--comm x", "--comment cannot be an option"},
                                 {"-N2", "--nodes cannot be an option; use 'nodes' under 'slurm'"},
                                 {"--part=p", "--partition cannot be an option; use 'partitions'"},
                                 {"--mem=1G", "use 'memory' under 'slurm'"},
                                 {"--exclusive", "use 'exclusive' under 'slurm'"},
                                 {"--node=2", "could mean --nodes or --nodefile or --nodelist"},
                                 {"-OW", "--overcommit takes no value"},
                                 {"--licenses", "needs a value"},
                                 {"--nice=1 --wait", "several options"},
                                 {"-Z", "no such short option"},
                                 {"abaqus", "not an option of sbatch"},
                                 {"--", "not an option of sbatch"},
                                 {"--=x", "not an option of sbatch"}})
        CHECK_HAS(asked("options: ['" + row.first + "']"), row.second);
}

TEST_CASE("slurm keys that contradict each other are refused") {
    for (const auto& row : Pairs{
             {"memory: 1G, memory_per_cpu: 1G",
              "'memory_per_cpu' cannot be combined with 'memory'"},
             {"memory: 0, options: --mem-per-gpu=1", "--mem-per-gpu cannot be combined with 'mem"},
             {"gpus: 1, gres: 'gpu:2'", "'gres: gpu:2' cannot be combined with 'gpus'"},
             {"hint: multithread, options: --threads-per-core=2", "cannot be combined with 'hint'"},
             {"options: [-La, --licenses=b]", "--licenses is given twice"},
             {"options: --exclusive=user", "add 'exclusive: false'"},
             {"options: '-w n[1-2]'", "--nodelist names 2 nodes; add 'nodes: 2'"},
             {"nodes: 2, tasks: 5, tasks_per_node: 2", "5 tasks do not fit on 2 nodes"},
             {"hint: nomultithreads", "did you mean 'nomultithread'?"},
             {"exclude: /etc/nodes", "not a list of nodes"},
             {"gres: 'a;b'", "not a generic resource"}})
        CHECK_HAS(asked(row.first), row.second);
    Diagnostics diagnostics("partitions.yaml");
    static_cast<void>(site_with("memory: 1G, memory_per_cpu: 1G, acount: a", diagnostics));
    CHECK(diagnostics.errors().size() == 2);
    CHECK_THROWS_WITH_AS(static_cast<void>(read_sbatch_variables({{"SBATCH_MEM_PER_NODE", "x"}})),
                         doctest::Contains("the variable SBATCH_MEM_PER_NODE: 'x' is not a size"),
                         InputError);
}

TEST_CASE("the workflow wins over SBATCH variables, and those over a partition's defaults") {
    const std::string defaults =
        "account: site, qos: site, constraint: site, memory: 1G, gres: 'gpu:1,nvme:1', "
        "exclusive: false, options: [--wckey=site, --nice=1, --tmp=1]";
    const Environment variables{{"SBATCH_ACCOUNT", "shell"}, {"SBATCH_QOS", "shell"},
                                {"SBATCH_CONSTRAINT", ""},   {"SBATCH_MEM_PER_CPU", "5"},
                                {"SBATCH_GPUS", "2"},        {"SBATCH_WCKEY", "shell"},
                                {"SBATCH_WAIT", "1"},        {"SBATCH_ARRAY_INX", "1-9"}};
    CHECK(asked("account: own, options: --nice=2", defaults, variables) ==
          "--account=own --qos=shell --constraint=site --gres=nvme:1 --mem-per-cpu=5 --nice=2 "
          "--gpus=2 --tmp=1");
    CHECK(asked("gpus: 0, memory: 7, exclusive: true", "gres: gpu, exclusive: false", variables) ==
          "--account=shell --qos=shell --mem=7 --exclusive");
    CHECK(read_sbatch_variables(variables).passed == Pairs{{"SBATCH_WCKEY", "shell"}});
    CHECK(asked("", "", {{"SBATCH_MEM_PER_NODE", "2GB"}, {"SBATCH_OVERCOMMIT", ""}}) ==
          "--mem=2048 --exclusive --overcommit");
    CHECK(asked("gres: none", "gres: 'gpu:1,nvme:1'") == "--exclusive");
}

TEST_CASE("a default that does not suit a job is left out") {
    const std::string ranks = "account: a, nodes: 2, tasks_per_node: 4";
    CHECK(asked("tasks: 3", ranks) == "--account=a --ntasks=3 --exclusive");
    CHECK(asked("nodes: 3", ranks) ==
          "--account=a --nodes=3 --ntasks=12 --ntasks-per-node=4 --exclusive");
    CHECK(request_of(expand_with("kernel: stream", ranks)) == "--account=a --exclusive");
    const Plan plan = expand_with("command: x", ranks).plan;
    CHECK(options_for(plan.shapes[plan.builds.at(0).shape].resources) == "--account=a --exclusive");
    CHECK(expand_with("command: x, nodes: each", "nodes: 2, exclude: n2").ids() == "b@p/n1 b@p/n3");
    CHECK_HAS(expand_with("command: x, nodes: each", "exclude: 'n[1-3]'").errors,
              "'exclude' leaves no node of 'p'");
}

TEST_CASE("threads are physical cores unless the workflow says otherwise") {
    const auto with_threads = [](const std::string& slurm, const std::string& defaults = "") {
        return request_of(expand_with("command: x, threads: 2, slurm: {" + slurm + "}", defaults));
    };
    CHECK(with_threads("exclusive: false", "hint: multithread, cpus: 1") ==
          "--threads-per-core=1 --cpus-per-task=2");
    CHECK(with_threads("tasks: 2") ==
          "--threads-per-core=1 --ntasks=2 --cpus-per-task=2 --exclusive");
    CHECK(with_threads("exclusive: false, cpus: 4") == "--cpus-per-task=4");
    CHECK(with_threads("exclusive: false, hint: multithread") ==
          "--hint=multithread --cpus-per-task=2");
}

TEST_CASE("only the slurm keys that can change a measurement start a new series") {
    const auto digest = [](const std::string& slurm) {
        const Plan plan = expand_with("command: x, slurm: {nodes: 2, " + slurm + "}").plan;
        return measurement_digest(plan, plan.cases.at(0), "runtime");
    };
    for (const char* same : {"exclude: n1", "memory: 0", "memory_per_cpu: 1G", "tasks_per_node: 1",
                             "options: [-La:1, --mail-type=END]"})
        CHECK(digest(same) == digest(""));
    for (const char* other : {"hint: nomultithread", "gres: 'mps:50'", "tasks_per_node: 2",
                              "options: --cpu-freq=low", "options: --of-a-plugin"})
        CHECK(digest(other) != digest(""));
    CHECK(digest("gres: 'gpu:2'") == digest("gpus: 2"));
    CHECK(digest("options: [-O, -mcyclic]") == digest("options: [--dist=cyclic, --overcommit]"));
}

}  // namespace daisyflow::test
