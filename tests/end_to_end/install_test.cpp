// Installations: from the build and from the .deb. scripts/clone-test.sh has one from a clone.
#include <unistd.h>

#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

class Installer : public Sandbox {
public:
    Installer() {
        environment["BUILD"] = binary_dir;
        environment["SOURCE"] = source_dir;
    }

    // The README's quick start from that prefix; as nobody, if the tests are root's.
    void check_quick_start(const std::string& prefix) const {
        write("start.sh",
              "set -e; daisyflow init --from quickstart >&2\n"
              "daisyflow submit --local --json quickstart.yaml\n");
        const std::string user =
            ::getuid() == 0 ? "setpriv --reuid=nobody --regid=nogroup --clear-groups " : "";
        const Ran ran = run("chmod a+rx $T . start.sh; mkdir -m 777 $T/user; cd $T/user; " + user +
                            "env -i HOME=$T/user PATH=\"" + prefix +
                            "/bin:/usr/bin:/bin\" bash $T/project/start.sh");
        INFO(ran.err);
        REQUIRE(ran.status == 0);
        const json report = ran.document();
        CHECK(report["counts"]["passed"] == 7);
        CHECK(value_of(find_case(report, "flops[precision=dp]@local"), "flops_dp") > 0);
    }
};

}  // namespace

TEST_CASE("an installation can be moved, and an upgrade keeps its partitions file") {
    const Installer box;
    box.must("cmake --install $BUILD --prefix $T/first; mv $T/first \"$T/new place\"");
    box.check_quick_start("$T/new place");
    box.must("diff -r $SOURCE/examples \"$T/new place/share/daisyflow/examples\"");
    CHECK(box.must("\"$T/new place/bin/daisyflow\" --version").starts_with("daisyflow "));
    CHECK_HAS(box.must("\"$T/new place/bin/daisyflow\" validate --local --dry-run --json"),
              "new place/share/daisyflow/workflows/validate.yaml");
    CHECK(box.must("cd \"$T/new place\"; ls libexec/*/*") == box.must("cd $BUILD; ls libexec/*/*"));
    CHECK(box.must("ls \"$T/new place/share/daisyflow/workflows\"") ==
          box.must("ls $SOURCE/workflows"));
    CHECK(box.run("readelf -d \"$T/new place\"/{bin,libexec/*/*}/* | grep -F -e $BUILD -e $SOURCE")
              .out.empty());

    box.must("echo 'partitions: {ours: {}}' >\"$T/new place/share/daisyflow/partitions.yaml\"");
    box.must("cmake --install $BUILD --prefix \"$T/new place\"");
    const json site =
        box.run("env -u DAISYFLOW_PARTITIONS \"$T/new place/bin/daisyflow\" partitions --json")
            .document();
    CHECK(site["partitions"][0]["name"] == "ours");
}

TEST_CASE("the .deb holds a working daisyflow, and needs no Slurm, CUDA or OpenCL") {
    const Installer box;
    if (skip_unless(box.run("type dpkg-deb dpkg-shlibdeps").status == 0, "dpkg-dev")) return;
    box.must("cpack --config $BUILD/CPackConfig.cmake -B $T/packages");
    box.must("cd $T; dpkg-deb -x packages/*.deb deb");
    // A release has only the default file.
    box.must("rm $T/deb/usr/share/daisyflow/partitions.yaml");
    const std::string first_partition =
        "env -u DAISYFLOW_PARTITIONS $T/deb/usr/bin/daisyflow partitions --json | jq -r "
        "'.partitions[0].name'";
    CHECK(box.must(first_partition) == "bellis4");
    box.check_quick_start("$T/deb/usr");
    const std::string needed = box.must("dpkg-deb -f $T/packages/*.deb Depends");
    CHECK_HAS(needed, "libhwloc");
    for (const char* optional : {"slurm", "cuda", "nvidia", "opencl"})
        CHECK(needed.find(optional) == std::string::npos);
}

// An empty file of a library's name stops the loader as surely as none does.
TEST_CASE("a build with libslurm, CUDA and OpenCL works where they cannot be loaded") {
    Installer box;
    if (skip_unless(box.run("ls $BUILD/libexec/*/*/daisyflow-slurm").status == 0, "slurm")) return;
    box.must(R"(mkdir $T/void; cd $T/void
        readelf -d $BUILD/libexec/*/*/daisyflow-slurm | grep -o 'libslurm[.a-z0-9]*' | xargs touch
        touch libOpenCL.so.1 libcuda.so.1 libnvidia-ml.so.1)");
    box.environment["LD_LIBRARY_PATH"] = box.root() / "void";
    box.environment.erase("DAISYFLOW_SLURM");
    box.must("daisyflow init --from quickstart");
    const json report = box.run("daisyflow submit --local --json quickstart.yaml").document();
    CHECK(report.at("counts").at("passed") == 7);
    const json absent = box.run("daisyflow devices --json").document().at("absent");
    CHECK(absent.contains("cuda"));
    CHECK(absent.contains("opencl"));

    const Ran ran =
        box.run("touch slurm.conf; SLURM_CONF=$PWD/slurm.conf daisyflow submit quickstart.yaml");
    CHECK(ran.status == 3);
    CHECK_HAS(ran.err, "libslurm cannot be used");
}

TEST_CASE("every command has an example, a section of the man page and completion") {
    const Installer box;
    const auto completed = [&](const std::string& line) {
        return box.must(". $SOURCE/packaging/completion.bash; COMP_WORDS=(daisyflow " + line +
                        "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                        "_daisyflow daisyflow \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                        "echo ${COMPREPLY[*]}");
    };
    const std::string page = read_file(binary_dir / "packaging/daisyflow.1");
    const Strings commands = split(completed("''"), " ");
    CHECK(commands.size() > 20);
    for (const std::string& command : commands) {
        if (command.starts_with("--")) continue;
        CHECK_HAS(box.must("daisyflow " + command + " --help"), "Example: daisyflow " + command);
        CHECK_HAS(page, ".SS " + command + "\n");
    }
    CHECK_HAS(page, ".B \\-\\-dry\\-run\n\\&Show the cases");
    CHECK(completed("su") == "submit");
    CHECK(completed("submit --d") == "--detach --deadline --dry-run");
    CHECK(completed("report --format j") == "json junit");
    CHECK(completed("submit b").empty());
    CHECK(completed("validate --r") == "--reservation");
    CHECK(completed("validate bel") == "bellis4 bellis5");
    CHECK(completed("submit --partition z") == "zinnia");
    CHECK(completed("init --from n") == "nightly numerics");
    const json report = box.submit("steps: {run: {a: {command: 'true'}}}");
    CHECK(completed("wait 2") == report["run"]);
}

TEST_CASE("init copies a shipped workflow, and overwrites nothing") {
    const Installer box;
    box.must("daisyflow init --from nightly; cmp nightly.yaml $SOURCE/workflows/nightly.yaml");
    box.must("daisyflow init --from gpu.yaml mine.yaml; cmp mine.yaml $SOURCE/workflows/gpu.yaml");
    CHECK(box.run("daisyflow init --from gpu nightly.yaml").status == 2);
    box.must("cmp nightly.yaml $SOURCE/workflows/nightly.yaml");
    const Ran unknown = box.run("daisyflow init --from nihgtly");
    CHECK(unknown.status == 2);
    CHECK_HAS(unknown.err, "'nightly'");
}

}  // namespace daisyflow::test
