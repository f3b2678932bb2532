// `daisyflow init` writes a first workflow.
#include <fmt/core.h>

#include "base/installation_paths.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "dispatch/slurm_dispatcher.h"
#include "workflow/file_loading.h"
#include "workflow/init_template.h"

namespace daisyflow::cli {

namespace {

std::string first_workflow(const Site& site) {
    std::optional<Cluster> cluster;
    if (slurm_is_configured()) cluster = describe_slurm_cluster();
    return starter_workflow(site, cluster ? &*cluster : nullptr,
                            installed_file("workflow.schema.json"));
}

int write_workflow(const Path& file, const std::string& text, const char* command = "submit") {
    if (!write_once(file, text)) {
        throw InputError(fmt::format(
            "{} exists and is left as it is; give another name, as in `daisyflow init first.yaml`",
            file.string()));
    }
    print_message(fmt::format("Wrote {0}. Run it with: daisyflow {1} {0}", file.string(), command));
    return exit_ok;
}

}  // namespace

int init(const InitOptions& options) {
    if (!options.from.empty()) {
        const Path shipped = shipped_workflow(options.from);
        return write_workflow(options.file.empty() ? shipped.filename() : Path(options.file),
                              read_file(shipped),
                              shipped.stem() == "validate" || shipped.stem() == "burn-in"
                                  ? "validate PARTITION --workflow"
                                  : "submit");
    }
    const Path file = options.file.empty() ? "bench.yaml" : options.file;
    const LoadedSite loaded = load_site(std::filesystem::absolute(file).parent_path());
    print_message(loaded.errors);
    return loaded.errors.empty() ? write_workflow(file, first_workflow(loaded.site))
                                 : exit_bad_input;
}

}  // namespace daisyflow::cli
