#include "store/home_directory.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace daisyflow {

Path home_directory() {
    Path home = variable("DAISYFLOW_HOME");
    if (home.empty() && variable("HOME").empty()) {
        throw InputError(
            "neither DAISYFLOW_HOME nor HOME is set; set one to a folder for the runs");
    }
    if (home.empty()) home = Path(variable("HOME")) / ".local/share/daisyflow";
    return std::filesystem::absolute(home).lexically_normal();
}

Path runs_directory() {
    return home_directory() / "runs";
}

Path scratch_directory() {
    const Path given = variable("DAISYFLOW_SCRATCH");
    return given.empty() ? runs_directory() : std::filesystem::absolute(given).lexically_normal();
}

RunDirectory new_run_directory(double created) {
    constexpr double ticks = 0x10000;
    make_directories(runs_directory());
    while (true) {
        const auto fraction = static_cast<unsigned>((created - std::floor(created)) * ticks);
        const Path root = runs_directory() /
                          fmt::format("{}-{:04x}", format_utc(created, "%Y%m%d-%H%M%S"), fraction);
        if (::mkdir(root.c_str(), 0777) == 0) return RunDirectory(root);
        if (errno != EEXIST) throw_errno("cannot create " + root.string());
        created += 1 / ticks;
    }
}

std::vector<RunDirectory> all_runs() {
    std::vector<RunDirectory> runs;
    for (const auto& name : list_directory(runs_directory())) {
        if (RunDirectory run(runs_directory() / name); run.has_plan())
            runs.push_back(std::move(run));
    }
    return runs;
}

RunDirectory run_directory_of(const std::string& id) {
    return RunDirectory(runs_directory() / id);
}

RunDirectory find_run(const std::string& prefix) {
    Strings names = list_directory(runs_directory());
    const auto is_run = [](const std::string& name) {
        return RunDirectory(runs_directory() / name).has_plan();
    };
    if (prefix.empty()) {
        while (!names.empty() && !is_run(names.back())) names.pop_back();
    } else {
        std::erase_if(names,
                      [&](const auto& name) { return !name.starts_with(prefix) || !is_run(name); });
    }
    if (names.empty()) {
        throw InputError(
            prefix.empty()
                ? fmt::format("there are no runs in {}; start one with `daisyflow submit`",
                              home_directory().string())
                : fmt::format("no run in {} starts with '{}'; `daisyflow list` shows them",
                              home_directory().string(), prefix));
    }
    if (!prefix.empty() && names.size() > 1) {
        throw InputError(fmt::format("{} runs start with '{}'; give more of the id: {}",
                                     names.size(), prefix, shortened(join(names, ", "), 200)));
    }
    return RunDirectory(runs_directory() / names.back());
}

}  // namespace daisyflow
