// `daisyflow partitions` shows partitions.yaml, or drafts one from Slurm.
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/partition_list.h"
#include "dispatch/slurm_dispatcher.h"
#include "site/partitions_from_slurm.h"
#include "workflow/file_loading.h"
#include "workflow/partition_check.h"

namespace daisyflow::cli {
namespace {

int discover(bool json) {
    require_slurm("--discover");
    const Cluster cluster = describe_slurm_cluster();
    if (cluster.hides_nodes) {
        throw SystemError("--discover needs the list of nodes, and " +
                          why_nodes_are_hidden("", cluster) +
                          ", or write partitions.yaml yourself");
    }
    const std::string draft = draft_partitions_file(cluster);
    Diagnostics diagnostics("");
    const Yaml root = json ? parse_yaml(draft, diagnostics) : nullptr;
    print(root ? json_site(read_site(root, diagnostics)) : draft);
    return exit_ok;
}

}  // namespace

int partitions(const PartitionsOptions& options) {
    if (options.discover) return discover(options.json);
    const LoadedSite loaded = load_site(".");
    print_message(loaded.errors);
    if (!loaded.errors.empty()) return exit_bad_input;
    if (options.json) {
        print(json_site(loaded.site));
        return exit_ok;
    }
    print_message(loaded.site.file.empty() ? "There is no partitions.yaml; --discover drafts one."
                                           : "From " + loaded.site.file);
    print(text_site(loaded.site));
    return exit_ok;
}

}  // namespace daisyflow::cli
