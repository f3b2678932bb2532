#include "store/git/checkout_status.h"

#include <fmt/core.h>

#include "base/shared_file_system.h"
#include "base/text.h"
#include "store/git/ci_job_variables.h"
#include "store/home_directory.h"

namespace daisyflow {
namespace {

constexpr double git_timeout_seconds = 60;
constexpr std::string_view nul{"\0", 1};

std::string why_git_failed(const CapturedProcess& git, const Path& folder) {
    if (git.errors.find("safe.directory") != std::string::npos) {
        return fmt::format(
            "git refuses to read {}, which belongs to another user; if you trust its owner, run "
            "`git config --global --add safe.directory {}`",
            folder.string(), shell_quoted(folder.string()));
    }
    if (git.outcome.end == Outcome::End::timed_out) {
        return fmt::format(
            "git did not answer within {} s in {}; have it ignore the large folders there",
            git_timeout_seconds, folder.string());
    }
    return fmt::format("git {} in {} ({}); repair the checkout until `git status` works there",
                       git.outcome.describe(), folder.string(),
                       shortened(printable(join(split(git.errors, "\n"), " ")), 300));
}

// The rest of a line after so many words.
std::string after_words(const std::string& line, int words) {
    std::size_t start = 0;
    while (words-- > 0) start = line.find(' ', start) + 1;
    return line.substr(start);
}

// `git status` does not look at a file that is marked assume-unchanged or skip-worktree. So these
// entries go into an index of their own, without the marks.
Strings changed_among(const std::string& entries, const Path& folder) {
    if (entries.empty()) return {};
    const TemporaryFolder temporary;
    const Environment index{{"GIT_INDEX_FILE", temporary.path() / "index"}};
    git_output({"-c", "core.splitIndex=false", "-c", "core.ignoreStat=false", "-c",
                "core.sparseCheckout=false", "update-index", "-z", "--index-info"},
               folder, index, entries);
    return split(git_output({"-c", "core.sparseCheckout=false", "ls-files", "-z", "--modified"},
                            folder, index),
                 nul);
}

// `inside` is empty, or the path of a submodule with a slash after it.
void add_status(Checkout& checkout, const std::string& inside, const Strings& left_out) {
    const Path folder = (checkout.folder / inside).parent_path();
    // The options override the settings that would hide untracked files and submodules.
    Strings arguments{"status",
                      "--porcelain=v2",
                      "--branch",
                      "-z",
                      "--untracked-files=all",
                      "--ignore-submodules=dirty",
                      "--no-renames",
                      "--",
                      "."};
    for (const auto& name : left_out) {
        if (name.starts_with(inside))
            arguments.push_back(":(exclude,literal)" + name.substr(inside.size()));
    }
    for (const auto& line : split(git_output(arguments, folder), nul)) {
        if (line[0] == '?') checkout.untracked.push_back(inside + after_words(line, 1));
        if (line[0] == '1') checkout.changed.push_back(inside + after_words(line, 8));
        if (line[0] == 'u') checkout.changed.push_back(inside + after_words(line, 10));
        if (!inside.empty() || line.ends_with(" (initial)") || line.ends_with(" (detached)"))
            continue;
        if (line.starts_with("# branch.oid ")) checkout.commit = after_words(line, 2);
        if (line.starts_with("# branch.head ")) checkout.branch = after_words(line, 2);
    }
    std::string marked;
    // A line is "TAG MODE HASH STAGE\tNAME". The tag is S for skip-worktree, and in lower case for
    // assume-unchanged.
    for (const auto& line : split(git_output({"ls-files", "-z", "-s", "-v"}, folder), nul)) {
        const std::string name = line.substr(line.find('\t') + 1);
        const bool is_submodule = line.substr(2).starts_with("160000");
        if (is_submodule && is_checkout(folder / name))
            add_status(checkout, inside + name + "/", left_out);
        // A sparse checkout leaves out files by that mark.
        if (line[0] == 'h' || ((line[0] == 'S' || line[0] == 's') && path_exists(folder / name)))
            marked += line.substr(2) + '\0';
    }
    for (const auto& name : changed_among(marked, folder)) add_new(checkout.changed, inside + name);
}

bool is_a_path(const std::string& address) {
    const auto colon = address.find(':');
    return colon == std::string::npos || address.find('/') < colon;
}

}  // namespace

bool is_checkout(const Path& folder) {
    return path_exists(folder / ".git");
}

void unset_git_variables(Environment& environment) {
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) environment.erase(name);
}

CapturedProcess run_git(Strings arguments, const Path& folder, double seconds,
                        const Environment& variables, std::string_view input) {
    Environment environment = current_environment();
    unset_git_variables(environment);
    for (const auto& [name, value] : variables) environment[name] = value;
    environment["GIT_TERMINAL_PROMPT"] = "0";
    arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
    return capture({std::move(arguments), &environment, folder}, seconds, input);
}

std::string git_output(Strings arguments, const Path& folder, Environment variables,
                       std::string_view input) {
    if (!find_program("git"))
        throw GitFailure(
            fmt::format("there is no git in the PATH to read {}; install git", folder.string()));
    // Otherwise git takes a damaged checkout for a folder of the one above it.
    variables["GIT_CEILING_DIRECTORIES"] = (folder / "").parent_path().parent_path();
    CapturedProcess git =
        run_git(std::move(arguments), folder, git_timeout_seconds, variables, input);
    if (!git.outcome.succeeded()) throw GitFailure(why_git_failed(git, folder));
    if (git.output.ends_with('\n')) git.output.pop_back();
    return std::move(git.output);
}

Pairs Checkout::circumstances() const {
    if (!failure.empty()) return {{"dirty", "true"}, {"uncommitted", "unknown: " + failure}};
    Pairs facts;
    if (!commit.empty()) facts = {{"commit", commit}, {"dirty", "false"}};
    Strings files = changed;
    files.insert(files.end(), untracked.begin(), untracked.end());
    if (files.empty()) return facts;
    constexpr std::size_t most_named = 5;
    const std::string rest =
        files.size() > most_named ? fmt::format(" and {} more", files.size() - most_named) : "";
    files.resize(std::min(files.size(), most_named));
    assign(facts, "dirty", std::string("true"));
    facts.emplace_back("uncommitted", printable(join(files, ", ")) + rest);
    return facts;
}

Checkout read_checkout(const Path& workspace, const CheckoutOutputs& outputs) {
    Checkout checkout{workspace};
    if (!is_checkout(workspace)) return checkout;
    try {
        add_status(checkout, "", outputs.own_folders());
    } catch (const GitFailure& error) {
        return {.folder = workspace, .failure = error.what()};
    }
    std::erase_if(checkout.untracked,
                  [](const Path& file) { return is_removed_name(file.filename().native()); });
    outputs.remove_from(checkout.untracked);
    return checkout;
}

Pairs describe_checkout(const Path& workspace) {
    return read_checkout(workspace, {workspace, home_directory(), scratch_directory()})
        .circumstances();
}

std::string remote_of(const Path& workspace) {
    if (!is_checkout(workspace) || !find_program("git")) return "";
    const CapturedProcess git =
        run_git({"config", "--get-regexp", R"(^remote\..*\.url$)"}, workspace, git_timeout_seconds);
    std::string address;
    for (const auto& line : split(git.output, "\n")) {
        if (address.empty() || line.starts_with("remote.origin.url "))
            address = line.substr(line.find(' ') + 1);
    }
    if (address.starts_with("file://")) address.erase(0, std::string_view("file://").size());
    return !address.empty() && is_a_path(address)
               ? std::filesystem::weakly_canonical(workspace / address).string()
               : address;
}

std::string project_name(std::string address) {
    for (const std::string_view end : {"/", ".git", "/"}) {
        if (address.size() > end.size() && address.ends_with(end))
            address.resize(address.size() - end.size());
    }
    if (is_a_path(address)) return address;
    const auto scheme = address.find("://");
    if (scheme != std::string::npos) address.erase(0, scheme + 3);
    if (const auto user = address.rfind('@', address.find('/')); user != std::string::npos)
        address.erase(0, user + 1);
    // After the host comes a port in a URL, and the path in scp's form.
    const std::string host = address.substr(0, address.find_first_of(":/"));
    const auto path = scheme != std::string::npos ? address.find('/') : host.size();
    return lower_case(
        host + "/" +
        (path < address.size() ? join(split(address.substr(path + 1), "/"), "/") : ""));
}

std::string project_of(const Path& workspace) {
    if (std::string given = variable("DAISYFLOW_PROJECT"); !given.empty()) return given;
    std::string address = remote_of(workspace);
    if (address.empty()) address = ci_repository(current_environment());
    return project_name(address.empty() ? std::filesystem::weakly_canonical(workspace).string()
                                        : address);
}

}  // namespace daisyflow
