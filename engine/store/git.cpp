#include "store/git.h"

#include "base/text.h"

namespace daisyflow {
namespace {

constexpr double question_seconds = 60;

// Empty if it has none.
std::string answer_of_git(Strings arguments, const Path& workspace) {
    if (!is_checkout(workspace) || !find_program("git")) return "";
    const Captured git = ask_git(std::move(arguments), workspace, question_seconds);
    return git.outcome.succeeded() ? std::string(trim(git.output)) : "";
}

std::string first_variable(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (std::string value = variable(name); !value.empty()) return value;
    }
    return "";
}

bool is_a_path(const std::string& address) {
    const auto colon = address.find(':');
    return colon == std::string::npos || address.find('/') < colon;
}

}  // namespace

bool is_checkout(const Path& folder) {
    return path_exists(folder / ".git");
}

void forget_repository(Environment& environment) {
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) environment.erase(name);
}

Captured ask_git(Strings arguments, const Path& folder, double seconds,
                 const Environment& variables) {
    Environment environment = current_environment();
    for (const auto& [name, value] : variables) environment[name] = value;
    forget_repository(environment);
    environment["GIT_TERMINAL_PROMPT"] = "0";
    arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
    return capture({std::move(arguments), &environment, folder}, seconds);
}

Pairs describe_checkout(const Path& workspace) {
    const Strings lines = split(
        answer_of_git({"status", "--porcelain=v2", "--branch", "--untracked-files=no"}, workspace),
        "\n");
    if (lines.empty() || lines[0].ends_with("(initial)")) return {};
    return {{"commit", split(lines[0], " ").back()},
            {"dirty", lines.back().starts_with('#') ? "false" : "true"}};
}

std::string remote_of(const Path& workspace) {
    std::string address;
    for (const auto& line : split(
             answer_of_git({"config", "--get-regexp", R"(^remote\..*\.url$)"}, workspace), "\n")) {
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
    if (address.empty()) address = variable("CI_PROJECT_URL");
    if (const std::string name = variable("GITHUB_REPOSITORY"); address.empty() && !name.empty())
        address = (variable("GITHUB_SERVER_URL").empty() ? "https://github.com"
                                                         : variable("GITHUB_SERVER_URL")) +
                  "/" + name;
    return project_name(address.empty() ? std::filesystem::weakly_canonical(workspace).string()
                                        : address);
}

std::string branch_of(const Path& workspace) {
    if (std::string given = variable("DAISYFLOW_BRANCH"); !given.empty()) return given;
    if (const auto head = first_variable(
            {"GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CHANGE_BRANCH"});
        !head.empty())
        return "pull/" + head;
    std::string name = answer_of_git({"symbolic-ref", "--quiet", "HEAD"}, workspace);
    if (name.empty())
        name = first_variable({"GITHUB_REF", "GITHUB_REF_NAME", "CI_COMMIT_BRANCH",
                               "CI_COMMIT_REF_NAME", "BRANCH_NAME"});
    for (const std::string_view start : {"refs/heads/", "refs/", "origin/"}) {
        if (name.starts_with(start)) return name.substr(start.size());
    }
    return name;
}

}  // namespace daisyflow
