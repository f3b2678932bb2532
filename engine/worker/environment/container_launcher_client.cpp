#include "worker/environment/container_launcher_client.h"

#include "base/text.h"
#include "base/units.h"
#include "worker/command/shell_arguments.h"

namespace daisyflow {
namespace {

void append_list(std::string& request, const Strings& list) {
    for (const auto& text : list) request.append(text).push_back('\0');
    request.push_back('\0');
}

}  // namespace

std::optional<Outcome> run_through_launcher(const Script& script, const Launch& launch,
                                            const Path& exchange, const StartProcess& start) {
    std::string request;
    append_list(request, {script.directory});
    request += pack_environment(script.environment) + '\0';
    append_list(request, arguments_without_shell(script.text, script.environment));
    append_list(request, shell_arguments(script.text));
    replace_file(exchange, request, 0600);

    const Outcome outer = start(launch);
    const Strings answer = split(read_file(exchange), " ");
    remove_tree(exchange);
    if (!outer.succeeded()) return outer;
    std::vector<double> numbers;
    for (const auto& word : answer) {
        if (const auto number = parse_number(word)) numbers.push_back(*number);
    }
    if (answer.size() != 4 || numbers.size() != 4) return std::nullopt;
    Outcome inner = Outcome::from_wait_status(static_cast<int>(numbers[0]));
    inner.seconds = numbers[1];
    inner.cpu_seconds = numbers[2];
    inner.max_rss = numbers[3];
    return inner;
}

}  // namespace daisyflow
