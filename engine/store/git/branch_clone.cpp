#include "store/git/branch_clone.h"

#include <fmt/core.h>

#include <charconv>

#include "base/credential_detection.h"
#include "base/credential_redactor.h"
#include "base/text.h"
#include "store/git/checkout_status.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;

constexpr double git_seconds = 240;
constexpr std::string_view field_end{"\0", 1};

// This helper answers only for its own user, since a submodule on the same host may name another.
// It starts no program, because others could see the password among its arguments.
constexpr std::string_view credential_helper =
    R"(!f() {{ while read -r line; do [ "$line" != "username=${0}_USER" ] || )"
    R"(printf 'password=%s\n' "${0}_PASSWORD"; done; }}; f)";

std::string percent_decoded(std::string_view text) {
    std::string decoded;
    while (!text.empty()) {
        auto byte = static_cast<unsigned char>(text[0]);
        const bool is_escape =
            text[0] == '%' && text.size() > 2 &&
            std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
        decoded += is_escape ? static_cast<char>(byte) : text[0];
        text.remove_prefix(is_escape ? 3 : 1);
    }
    return decoded;
}

class Git {
public:
    // Returns the address without its user and password. A credential helper supplies those from
    // now on, for this repository or, as relative submodule addresses need, for the whole host.
    std::string take_credential(const std::string& address, bool is_for_host) {
        const UserInfo info = find_user_info(address);
        if (info.start == std::string::npos || !address.starts_with("http")) return address;
        std::string bare = address.substr(0, info.start) + address.substr(info.end + 1);
        const std::string key =
            "credential." + (is_for_host ? bare.substr(0, bare.find('/', info.start)) : bare);
        const std::string name = fmt::format("DAISYFLOW_GIT_{}", variables_.size());
        variables_[name + "_USER"] = percent_decoded(info.user);
        variables_[name + "_PASSWORD"] = percent_decoded(info.password);
        redactor_.add("REMOTE", address);
        set(key + ".username", percent_decoded(info.user));
        // The user's own helpers are asked first only where the address has no password.
        if (!info.password.empty()) set(key + ".helper", "");
        set(key + ".helper", fmt::format(credential_helper, name));
        return bare;
    }

    // Returns what git printed.
    std::string run(const Strings& arguments, const Path& folder) const {  // NOLINT(*-nodiscard)
        const CapturedProcess git = run_git(arguments, folder, git_seconds, variables_);
        if (git.outcome.succeeded()) return git.output;
        throw SystemError(fmt::format(
            "git {} {}; it must exist, and be reached without a password or an agent\n{}",
            arguments[0], git.outcome.describe(), last_lines(redactor_.redact(git.errors))));
    }

private:
    // Sets an option as `git -c` does, but through the environment.
    void set(const std::string& key, const std::string& value) {
        constexpr const char* name = "GIT_CONFIG_PARAMETERS";
        std::string& settings = variables_.try_emplace(name, variable(name)).first->second;
        settings += (settings.empty() ? "" : " ") + shell_quoted(key + "=" + value);
    }

    Environment variables_;
    Redactor redactor_{current_environment()};
};

// The names and addresses of a section, such as "remote", in one of git's configuration files.
Pairs addresses_in(const Path& file, const std::string& section) {
    if (!path_exists(file)) return {};
    const CapturedProcess git = run_git(
        {"config", "--null", "--file", file, "--get-regexp", "^" + section + R"(\..*\.url$)"}, "/",
        git_seconds);
    Pairs addresses;
    for (const auto& entry : split(git.output, field_end)) {
        const auto end = entry.find(".url\n");
        if (end == std::string::npos) continue;
        const std::string name = entry.substr(0, end).substr(section.size() + 1);
        // Git ignores a submodule whose name would lead out of .git/modules.
        if (!name.starts_with('/') && !contains(split(name, "/\\"), ".."))
            addresses.emplace_back(name, entry.substr(entry.find('\n') + 1));
    }
    return addresses;
}

void discard_unless_cloned_from(const std::string& address, const Path& repository) {
    if (value_in(addresses_in(repository / "config", "remote"), "origin") != address)
        remove_tree(repository);
}

// The submodules' files are gone by now. Their objects are kept, unless an address has changed.
void check_out_submodules(const Path& folder, Git& git) {
    const Path repository = trim(git.run({"rev-parse", "--absolute-git-dir"}, folder));
    for (const auto& name : names_of(addresses_in(repository / "config", "submodule")))
        git.run({"config", "--remove-section", "submodule." + name}, folder);
    const Pairs declared = addresses_in(folder / ".gitmodules", "submodule");
    if (declared.empty()) return;
    for (const auto& [name, address] : declared) {
        const std::string bare = git.take_credential(address, false);
        if (bare == address) continue;
        fs::permissions(folder / ".gitmodules", fs::perms::owner_read | fs::perms::owner_write);
        git.run({"config", "submodule." + name + ".url", bare}, folder);
    }
    git.run({"submodule", "--quiet", "init"}, folder);
    for (const auto& [name, address] : addresses_in(repository / "config", "submodule"))
        discard_unless_cloned_from(address, repository / "modules" / name);
    git.run({"submodule", "--quiet", "update", "--force"}, folder);
    const std::string paths =
        git.run({"submodule", "--quiet", "foreach", R"(printf '%s\0' "$sm_path")"}, folder);
    for (const auto& path : split(paths, field_end)) check_out_submodules(folder / path, git);
}

void update_clone(const std::string& branch, const Path& clone, Git& git) {
    // A credential may have been committed in .gitmodules.
    fs::permissions(clone / ".git", fs::perms::owner_all);
    const std::string tip = "refs/remotes/origin/" + branch;
    git.run({"fetch", "--quiet", "--prune", "--update-shallow", "--no-recurse-submodules", "origin",
             fmt::format("+refs/heads/{}:{}", branch, tip), "+refs/tags/*:refs/tags/*"},
            clone);
    // `git clean` would spare the files in submodules, and those of one that is now a plain folder.
    for (const auto& entry : fs::directory_iterator(clone)) {
        if (entry.path().filename() != ".git") remove_tree(entry.path());
    }
    git.run({"checkout", "--quiet", "--force", "--no-recurse-submodules", "-B", branch, tip},
            clone);
    check_out_submodules(clone, git);
}

// The old files stay until the new ones are there, since `notify` may need a script among them.
void replace_clone(const std::string& address, const std::string& branch, const Path& clone,
                   Git& git) {
    make_directories(clone.parent_path());
    const TemporaryFolder folder(clone.parent_path());
    const Path fresh = folder.path() / "clone";
    // Unlike `init`, this takes the remote's kind of hash.
    git.run({"clone", "--quiet", "--no-checkout", "--no-local", "--single-branch",
             "--origin=origin", "--branch=" + branch, "--", address, fresh},
            folder.path());
    update_clone(branch, fresh, git);
    remove_tree(clone);
    fs::rename(fresh, clone);
}

// Returns false if there is no clone or it is unusable, as after git was killed.
bool try_to_update(const std::string& branch, const Path& clone, Git git) {
    if (!is_checkout(clone)) return false;
    try {
        update_clone(branch, clone, git);
        return true;
    } catch (const SystemError&) {
        return false;
    }
}

}  // namespace

void follow_branch(const std::string& remote, const std::string& branch, const Path& clone) {
    if (!find_program("git")) throw SystemError("following a branch needs git; install it");
    Git git;
    const std::string address = git.take_credential(remote, true);
    try {
        discard_unless_cloned_from(address, clone / ".git");
        if (!try_to_update(branch, clone, git)) replace_clone(address, branch, clone, git);
    } catch (const SystemError& error) {
        throw SystemError(fmt::format("cannot follow the branch '{}' of {}: {}", branch,
                                      project_name(remote), error.what()));
    }
}

}  // namespace daisyflow
