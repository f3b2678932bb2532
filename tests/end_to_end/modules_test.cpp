// The modules that were asked for are the ones that run, under both module systems.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* lmod = "lmod/usr/share/lmod/lmod";
constexpr const char* environment_modules = "environment-modules/usr/share/modules";

class Modules : public Sandbox {
public:
    [[nodiscard]] bool use(const std::string& system) {
        const Path home = Path(variable("DAISYFLOW_TEST_TOOLS")) / system;
        environment["MODULESHOME"] = home;
        environment["MODULEPATH"] = root() / "modules";
        environment["LMOD_IGNORE_CACHE"] = "1";
        return !skip_unless(path_exists(home), "modules");
    }

    void add(const std::string& name, const std::string& text) const {
        write("../modules/" + name, "#%Module\n" + text + "\n");
    }
};

void check_functions_and_aliases(const Modules& box) {
    box.add("alias/1", "set-alias uname {echo alias}\nset-alias basename {basename -s .c}");
    box.add("tool/1", "setenv TOOL 1\nsetenv BASH_ENV $env(T)/site.sh");
    box.add("other/1", "setenv OTHER 2");
    box.write("../site.sh", "echo read >>$T/reads");
    box.write("loads", "#!/bin/bash -e\nmodule load other/1\necho $TOOL $OTHER\n");
    box.must("chmod +x loads");
    const json report = box.submit(R"yaml(
parameters: {modules: [function/1, alias/1, tool/1]}
steps:
  build: test "$(id a) $(uname b)" = 'function a alias b'
  run:
    function: {command: id a, expect: {output: ^function a$}, measurements: 1}
    alias:
      setup: uname | grep alias
      command: uname b c
      expect: {output: ^alias b c$}
      measurements: 1
    own_name: {command: basename x/y.c, expect: {output: ^y$}, measurements: 1}
    loads: {command: sh -c ./loads, expect: {output: ^1 2$}, measurements: 1}
)yaml");
    CHECK(statuses(report) == "passed passed passed passed");
    CHECK(box.trace("reads") == "read read");
}

void check_versions(const Modules& box) {
    box.add("gcc/13.2.0", "setenv GCC 13");
    box.add("gcc/14.1.0", "setenv GCC 14");
    box.add("intel/1", "module unload gcc");
    box.write("bench.yaml", R"(
steps:
  run:
    short: {modules: gcc/13, command: printenv GCC, expect: {output: ^13$}, measurements: 1}
    unloaded: {modules: gcc/13 intel/1, command: 'true'}
    absent: {modules: gcc/1, command: 'true'}
)");
    const json report = box.run(
                               ". $MODULESHOME/init/bash; module load gcc/13.2.0; daisyflow "
                               "submit --local --json bench.yaml")
                            .document();
    INFO(report.dump());
    REQUIRE(statuses(report) == "passed failed failed");
    CHECK(report["cases"][0]["circumstances"]["modules"] == "gcc/13.2.0");
    CHECK_HAS(report["cases"][1]["reason"], "loading the module 'intel/1' unloaded 'gcc/13'");
    CHECK_HAS(report["cases"][2]["reason"], "'module load gcc/1' exited with status 1");
}

}  // namespace

TEST_CASE("functions and aliases of Lmod's modules run in place of programs") {
    Modules box;
    if (!box.use(lmod)) return;
    box.write("../modules/function/1.lua", R"(set_shell_function("id", 'echo function "$@"', ""))");
    check_functions_and_aliases(box);
}

TEST_CASE("functions and aliases of Environment Modules run in place of programs") {
    Modules box;
    if (!box.use(environment_modules)) return;
    box.add("function/1", R"(set-function id {echo function "$@"})");
    check_functions_and_aliases(box);
}

TEST_CASE("Lmod takes a short version, and no module may unload another") {
    Modules box;
    if (box.use(lmod)) check_versions(box);
}

TEST_CASE("Environment Modules takes a short version, and no module may unload another") {
    Modules box;
    if (box.use(environment_modules)) check_versions(box);
}

TEST_CASE("a module that Lmod swaps out or deactivates fails the case") {
    Modules box;
    if (!box.use(lmod)) return;
    box.add("gcc/12", "family compiler\nprepend-path MODULEPATH $env(T)/modules-of-gcc");
    box.add("gcc/13", "family compiler");
    box.add("intel/1", "family compiler");
    box.write("../modules-of-gcc/mpi/4", "#%Module\n");
    box.write("bench.yaml", R"(
steps:
  run:
    version: {modules: gcc/12 gcc/13, command: 'true'}
    family: {modules: gcc/12 intel, command: 'true'}
    inactive: {modules: mpi intel, command: 'true'}
    login: {modules: intel, command: 'true', measurements: 1}
)");
    const json report = box.run(
                               ". $MODULESHOME/init/bash; module load gcc/12; daisyflow submit "
                               "--local --json bench.yaml")
                            .document();
    INFO(report.dump());
    REQUIRE(statuses(report) == "failed failed failed passed");
    CHECK_HAS(report["cases"][0]["reason"], "'gcc/13' unloaded 'gcc/12'");
    CHECK_HAS(report["cases"][1]["reason"], "'intel' unloaded 'gcc/12'");
    CHECK_HAS(report["cases"][2]["reason"], "'intel' unloaded 'mpi'");
}

TEST_CASE("a counting pass runs a module's function too") {
    Modules box;
    if (!box.use(environment_modules) ||
        skip_unless(box.run("type valgrind").status == 0, "valgrind"))
        return;
    box.add("function/1", "set-function id {echo function >>$T/ran}");
    static_cast<void>(
        box.submit("steps: {run: {a: {modules: function, command: id, metrics: [flop_dp], sources: "
                   "{force: counted}, "
                   "measurements: 1, warmup: 0}}}"));
    CHECK(box.trace("ran") == "function function");
}

TEST_CASE("a variant belongs to the module before it") {
    Modules box;
    if (!box.use(environment_modules)) return;
    box.add("hdf5/1.14",
            "variant --boolean --default 0 mpi\nvariant --default v16 api v16 v18\n"
            "setenv HDF5 [getvariant mpi]-[getvariant api]");
    box.add("g++/13", "setenv GCC 13");
    const json report = box.submit(R"(
steps:
  run:
    a:
      modules: hdf5 +mpi api=v18 g++
      command: echo $HDF5 $GCC
      expect: {output: ^1-v18 13$}
      measurements: 1
    b: {modules: [hdf5@1.14 ~mpi], command: echo $HDF5, expect: {output: ^0-v16$}, measurements: 1}
)");
    CHECK(report["cases"][0]["circumstances"]["modules"] == "hdf5/1.14 +mpi api=v18 g++/13");
}

TEST_CASE("a module command that loads nothing and says nothing fails the case with a reason") {
    Sandbox box;
    box.environment["BASH_FUNC_module%%"] = "() { [ $1 = load ]; }";
    const json report = box.submit("steps: {run: {a: {modules: gcc, command: 'true'}}}", 1);
    CHECK_HAS(report["cases"][0]["reason"], "the module 'gcc' is not loaded on");
}

}  // namespace daisyflow::test
