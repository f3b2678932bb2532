#include "base/encoding.h"

#include <iconv.h>

#include <cstdint>

#include "base/error.h"

namespace daisyflow {
namespace {

using namespace std::string_view_literals;

// Null for UTF-8.
const char* wide_encoding_of(std::string_view bytes) {
    if (bytes.size() < 2) return nullptr;
    if (bytes.starts_with("\0\0"sv)) return "UTF-32BE";
    if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return "UTF-16BE";
    if (!bytes.starts_with("\xFF\xFE") && bytes[1] != '\0') return nullptr;
    return bytes.substr(2).starts_with("\0\0"sv) ? "UTF-32LE" : "UTF-16LE";
}

std::string to_utf8(std::string bytes, const char* encoding) {
    iconv_t converter = ::iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        throw InputError(std::string("this system cannot read ") + encoding + "; save as UTF-8");
    }
    std::string text(bytes.size() * 2, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    ::iconv(converter, &from, &unread, &to, &room);
    ::iconv_close(converter);
    if (unread > 0) {
        throw InputError(std::string("the file starts like ") + encoding +
                         " text but is not; save it as UTF-8");
    }
    text.resize(text.size() - room);
    return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    const char* encoding = wide_encoding_of(bytes);
    const std::string converted = encoding == nullptr ? "" : to_utf8(std::string(bytes), encoding);
    std::string_view rest = encoding == nullptr ? bytes : converted;
    while (rest.starts_with(mark)) rest.remove_prefix(mark.size());
    std::string text;
    text.reserve(rest.size());
    for (std::size_t i = 0; i < rest.size(); ++i) {
        if (rest.substr(i).starts_with("\r\n")) continue;
        text += rest[i] == '\r' ? '\n' : rest[i];
    }
    return text;
}

}  // namespace daisyflow
