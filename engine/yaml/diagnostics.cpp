#include "yaml/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_notes = 200;
constexpr std::size_t longest_message = 800;
constexpr std::size_t context_width = 100;

std::string shown(std::string_view text) {
    std::string line = printable(text);
    std::replace(line.begin(), line.end(), '\t', ' ');
    return line;
}

}  // namespace

std::size_t Diagnostics::line_of(Position position) const {
    const auto before = std::string_view(text_).substr(0, position.offset);
    return 1 + static_cast<std::size_t>(std::ranges::count(before, '\n'));
}

void Diagnostics::error(Position position, std::string message) {
    if (!full()) errors_.try_emplace(position.offset, Note{position, std::move(message)});
}

void Diagnostics::warn(Position position, std::string message) {
    if (warnings_.size() == most_notes) return;
    warnings_.try_emplace(position.offset, Note{position, std::move(message)});
}

bool Diagnostics::full() const {
    return errors_.size() == most_notes;
}

Strings Diagnostics::errors() const {
    return render(errors_, "");
}

Strings Diagnostics::warnings() const {
    return render(warnings_, "warning: ");
}

Strings Diagnostics::render(const Notes& notes, const std::string& label) const {
    Strings rendered;
    for (const auto& [offset, note] : notes) rendered.push_back(render(note, label));
    if (notes.size() == most_notes) {
        rendered.push_back(
            fmt::format("{}: {}only the first {} are shown", printable(file_), label, most_notes));
    }
    return rendered;
}

std::string Diagnostics::render(const Note& note, const std::string& label) const {
    const std::string message = label + shortened(printable(note.message), longest_message);
    if (trim(text_).empty()) return fmt::format("{}: {}", printable(file_), message);
    const std::string_view text = text_;
    const auto at = std::min(note.position.offset, text.find_last_not_of('\n') + 1);
    const auto start = text.substr(0, at).rfind('\n') + 1;
    const auto end = std::min(text.find('\n', at), text.size());
    const std::string_view before = text.substr(start, at - start);
    const std::string_view after = text.substr(at, end - at);

    const bool cut = before.size() > context_width;
    const std::string lead =
        cut ? "..." + shown(before.substr(before.size() - context_width / 2)) : shown(before);
    const auto marked = std::clamp<std::size_t>(
        width_of(shown(after.substr(0, note.position.length))), 1, context_width);
    const auto line = line_of({at});
    return fmt::format("{}:{}:{}: {}\n{:>5} | {}{}\n{:>5} | {}^{}", printable(file_), line,
                       width_of(before) + 1, message, line, lead,
                       shortened(shown(after), context_width), "", std::string(width_of(lead), ' '),
                       std::string(marked - 1, '~'));
}

}  // namespace daisyflow
