// A Slurm that only its own client can find. Scripts stand in for the client and for
// daisyflow-slurm, so that no name server is asked.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* no_source =
    "echo 'fatal: Could not establish a configuration source' >&2; exit 1";

std::string lookup_fails(const std::string& cause) {
    return "echo 'error: resolve_ctls_from_dns_srv: res_nsearch error: " + cause +
           "' >&2; echo 'error: fetch_config: DNS SRV lookup failed' >&2; " + no_source;
}

}  // namespace

TEST_CASE("benchmarks run on this machine only if Slurm's client knows of no cluster") {
    Sandbox box;
    box.environment.erase("SLURM_CONF");
    box.environment.erase("DAISYFLOW_SLURM");
    const bool is_bare =
        box.run("ls /etc/slurm*/slurm.conf || ls /run/slurm/conf || ls /usr/local/etc/slurm.conf")
            .status != 0;
    if (skip_unless(is_bare, "no-site-slurm")) return;
    box.write("bench.yaml", "steps: {run: {a: {command: ': >$T/ran', measurements: 1}}}");
    box.write("../helper", std::string("#!/bin/sh\n") + no_source);
    box.must(R"(mkdir $T/{installed,bin}; ln -s $(type -P bash uname) $T/bin
cp -r $(dirname $(which daisyflow))/../{bin,libexec,share} $T/installed
install $T/helper $(echo $T/installed/libexec/daisyflow/*)/daisyflow-slurm)");

    const auto runs_here = [&](const Pairs& programs) {
        box.must("rm -f $T/ran $T/bin/{scontrol,sinfo,munge}");
        for (const auto& [name, script] : programs) {
            box.write("../bin/" + name, "#!/bin/sh\n" + script);
            box.must("chmod +x $T/bin/" + name);
        }
        const Ran ran = box.run("PATH=$T/bin $T/installed/bin/daisyflow submit bench.yaml");
        const bool has_run = path_exists(box.root() / "ran");
        CHECK(ran.status == (has_run ? 0 : 3));
        CHECK_HAS(ran.err, has_run ? "No Slurm is configured" : "Slurm does not answer");
        return has_run;
    };
    CHECK_FALSE(runs_here({{"scontrol", "echo 'Slurmctld(primary) at head is UP'"}}));
    CHECK_FALSE(runs_here({{"sinfo", "true"}}));
    CHECK_FALSE(runs_here({{"scontrol", no_source}}));
    const std::string offline = lookup_fails("Host name lookup failure");
    CHECK_FALSE(runs_here({{"scontrol", offline}, {"munge", "true"}}));
    CHECK(runs_here({{"scontrol", offline}, {"munge", "false"}}));
    CHECK(runs_here({{"scontrol", lookup_fails("Unknown host")}, {"munge", "true"}}));
    CHECK(runs_here({}));
}

}  // namespace daisyflow::test
