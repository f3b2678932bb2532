#include <fmt/core.h>

#include "base/installation.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "dispatch/slurm.h"
#include "run/submission.h"
#include "workflow/starter.h"

namespace daisyflow::cli {

int init(const Options& options) {
    const Path file = options.output.empty() ? "bench.yaml" : options.output;
    const LoadedSite loaded = load_site(std::filesystem::absolute(file).parent_path());
    tell(loaded.errors);
    if (!loaded.errors.empty()) return exit_bad_input;
    std::optional<Cluster> cluster;
    if (slurm_is_configured()) cluster = SlurmDispatcher(slurm_conf_path()).describe();
    const std::string text = starter_workflow(loaded.site, cluster ? &*cluster : nullptr,
                                              installed_file("workflow.schema.json"));
    if (!write_once(file, text)) {
        throw InputError(fmt::format(
            "{} exists and is left as it is; give another name, as in `daisyflow init first.yaml`",
            file.string()));
    }
    tell(fmt::format("Wrote {0}. Run it with: daisyflow submit {0}", file.string()));
    return exit_ok;
}

}  // namespace daisyflow::cli
