// Finds the plugins that sbatch would load on this host, and that libslurm does not.
#include <glob.h>
#include <slurm/slurm.h>

#include "base/files.h"
#include "base/text.h"
#include "dispatch/slurm_programs.h"
#include "programs/slurm/libslurm_calls.h"

// Every release exports these for its plugins, and declares them only in its private headers. They
// give this host's configuration, also where that was fetched from the controller.
extern "C" {
extern slurm_conf_t slurm_conf;
char* slurm_get_extra_conf_path(const char* name);
}

namespace daisyflow::libslurm {
namespace {

Strings files_matching(const Path& pattern) {
    glob_t found{};
    Strings files;
    if (::glob(pattern.c_str(), 0, nullptr, &found) == 0)
        files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    return files;
}

// Each line of the file is a comment, an "include" or a plugin.
bool lists_plugins(const Path& file, int depth) {
    constexpr int deepest = 8;
    for (const std::string& line : split(read_if_present(file).value_or(""), "\n")) {
        const Strings words = split(line.substr(0, line.find('#')), " \t\r");
        if (words.empty()) continue;
        if (words[0] != "include" || words.size() < 2 || depth == deepest) return true;
        for (const std::string& included : files_matching(file.parent_path() / words[1])) {
            if (lists_plugins(included, depth + 1)) return true;
        }
    }
    return false;
}

}  // namespace

std::string why_sbatch_is_needed() {
    const char* filters = slurm_conf.cli_filter_plugins;
    if (filters != nullptr && *filters != '\0' && !std::string_view(filters).ends_with("none"))
        return "the site has cli_filter plugins, which only sbatch runs";
    // Most SPANK plugins act on the node alone, so a host without sbatch may do without them.
    if (!find_slurm_program("sbatch")) return "";
    const char* stack = slurm_conf.plugstack != nullptr
                            ? slurm_conf.plugstack
                            : slurm_get_extra_conf_path("plugstack.conf");
    return stack != nullptr && lists_plugins(stack, 0)
               ? "the site has SPANK plugins, which only sbatch runs"
               : "";
}

}  // namespace daisyflow::libslurm
