#include "base/utf8_decoding.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace daisyflow {

std::string decode_text(std::string_view bytes) {
    constexpr std::string_view byte_order_mark = "\uFEFF";
    while (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
    std::string text;
    text.reserve(bytes.size());
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (bytes.substr(i).starts_with("\r\n")) continue;
        text += bytes[i] == '\r' ? '\n' : bytes[i];
    }
    const auto bad = std::min(find_invalid_utf8(text), text.find('\0'));
    if (bad == std::string::npos) return text;
    throw InputError(fmt::format(
        "line {} holds the byte {}, so this file is not UTF-8 text; save it as UTF-8",
        1 + std::ranges::count(text.substr(0, bad), '\n'), printable(text.substr(bad, 1))));
}

}  // namespace daisyflow
