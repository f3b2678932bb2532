#include "base/credential_redactor.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/credential_detection.h"
#include "base/regex_and_glob.h"
#include "base/text.h"

namespace daisyflow {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t window = sizeof(std::uint64_t);

// The length of the escape that `text` starts with: \n, \x1b, \u002f, %2F, &amp; or a colour.
std::size_t escape_length(std::string_view text) {
    const auto hex = [&](std::size_t start, std::size_t digits) -> std::size_t {
        const auto end =
            std::min(text.find_first_not_of("0123456789abcdefABCDEF", start), text.size());
        return end >= start + digits ? start + digits : 0;
    };
    const auto up_to = [&](char last, std::string_view inner) -> std::size_t {
        const auto end = text.find_first_not_of(inner, 1);
        return end != npos && text[end] == last ? end + 1 : 0;
    };
    if (text[0] == '%') return hex(1, 2);
    if (text[0] == '&') return up_to(';', "#0123456789ampltgquos");
    if (text[0] == '\033') return up_to('m', "[0123456789;");
    if (text[0] != '\\' || text.size() < 2) return 0;
    if (text[1] == 'x') return hex(2, 2);
    if (text[1] == 'u') return hex(2, 4);
    return contains(std::string_view("nrt"), text[1]) ? 2 : 0;
}

struct Letters {
    std::string text;
    std::vector<std::size_t> offsets;  // where each letter is in the original text
};

Letters letters_of(std::string_view text) {
    constexpr std::size_t longest_escape = 24;
    Letters letters;
    for (std::size_t at = 0; at < text.size();) {
        const auto byte = static_cast<unsigned char>(text[at]);
        if (std::isalnum(byte) == 0) {
            at += std::max<std::size_t>(1, escape_length(text.substr(at, longest_escape)));
            continue;
        }
        letters.text += static_cast<char>(std::tolower(byte));
        letters.offsets.push_back(at++);
    }
    return letters;
}

std::uint64_t window_at(const std::string& letters, std::size_t start) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &letters[start], window);
    return bytes;
}

// Tells whether this is a short word or number, which may occur in a credential by chance.
bool is_ordinary(std::string_view part) {
    constexpr std::size_t longest = 11;
    constexpr std::string_view digits = "0123456789";
    const auto blanks = static_cast<std::size_t>(std::ranges::count(part, ' '));
    if (part.size() - blanks > longest) return false;
    if (blanks > 0) return true;
    const bool has_inner_capital = std::ranges::adjacent_find(part, [](char first, char second) {
                                       return first >= 'a' && second >= 'A' && second <= 'Z';
                                   }) != part.end();
    return part.find_first_not_of("0123456789.") == npos ||
           (part.find_first_of(digits) == npos && !has_inner_capital);
}

}  // namespace

void Redactor::add(const Environment& environment) {
    for (const auto& [name, value] : environment) add(name, value);
}

void Redactor::add(const std::string& name, const std::string& value) {
    for (std::string& found : credentials_in(name, value)) {
        if (std::ranges::count(credentials_, found, &Credential::value) > 0) continue;
        std::string letters = letters_of(found).text;
        for (std::size_t start = 0; start + window <= letters.size(); ++start)
            owners_.emplace(window_at(letters, start), credentials_.size());
        credentials_.push_back({"$" + name, std::move(found), std::move(letters)});
    }
}

// Also finds the start of a credential in a message that was truncated with dots.
void Redactor::find_whole(std::string_view text, std::vector<Span>& spans) const {
    constexpr std::size_t shortest_start = 4;
    for (const auto& [label, value, letters] : credentials_) {
        const auto start = std::string_view(value).substr(0, shortest_start);
        for (auto at = text.find(start); at != npos;) {
            const auto differs = std::ranges::mismatch(value, text.substr(at)).in1;
            const auto end = at + static_cast<std::size_t>(differs - value.begin());
            if (differs == value.end() || text.substr(end).starts_with("..."))
                spans.push_back({at, end, label});
            at = text.find(start, differs == value.end() ? end : at + 1);
        }
    }
}

void Redactor::find_parts(std::string_view text, std::vector<Span>& spans) const {
    constexpr std::size_t fewest_letters = 5;
    const Letters all = letters_of(text);
    const auto span_of = [&](std::size_t first, std::size_t count, const Credential& owner) {
        return Span{all.offsets[first], all.offsets[first + count - 1] + 1, owner.label};
    };
    for (const Credential& one : credentials_) {
        if (one.letters.size() < fewest_letters || one.letters.size() >= window) continue;
        for (auto at = all.text.find(one.letters); at != npos;
             at = all.text.find(one.letters, at + 1))
            spans.push_back(span_of(at, one.letters.size(), one));
    }
    for (std::size_t first = 0; first + window <= all.text.size(); ++first) {
        const auto found = owners_.find(window_at(all.text, first));
        if (found == owners_.end()) continue;
        const Credential& owner = credentials_[found->second];
        std::size_t count = window;
        while (first + count < all.text.size() &&
               owners_.contains(window_at(all.text, first + count + 1 - window)))
            ++count;
        const Span span = span_of(first, count, owner);
        if (window_at(owner.letters, 0) == found->first ||
            !is_ordinary(text.substr(span.start, span.end - span.start)))
            spans.push_back(span);
        first += count - window;
    }
}

void Redactor::find_unnamed(std::string_view text, std::vector<Span>& spans) {
    constexpr std::string_view stars = "***";
    for (UserInfo url = find_user_info(text); url.start != npos;
         url = find_user_info(text, url.end)) {
        // What starts with a dollar sign is a variable's name.
        if (!url.password.empty() && !url.password.starts_with('$'))
            spans.push_back({url.end - url.password.size(), url.end, stars});
    }
    // A script may have read these from a file, so that no known variable contains them.
    static const Pattern header(
        R"((?i)(?:authorization: *(?:\w+ +)?|(?:private-token|x-api-key): *)([^\s'"$]{6,}))");
    static const Pattern token(R"(\b(?:gh[pousr]_|github_pat_|glpat-|hf_|xox[abp]-)[\w-]{20,})");
    static const Pattern setting(R"((?i)\w*(?:token|passw|secret|api_?key)\w*=['"]?[^\s'"$]+)");
    const auto hide = [&](std::string_view part) {
        const auto start = static_cast<std::size_t>(part.data() - text.data());
        spans.push_back({start, start + part.size(), stars});
    };
    header.for_each_match(text, [&](std::string_view value) {
        if (lower_case(value) != "bearer") hide(value);
    });
    token.for_each_match(text, hide);
    setting.for_each_match(text, [&](std::string_view both) {
        const auto equals = both.find('=');
        const auto value = both.substr(both.find_first_not_of("'\"", equals + 1));
        if (!credentials_in(std::string(both.substr(0, equals)), std::string(value)).empty())
            hide(value);
    });
}

std::string Redactor::redact(std::string_view text) const {
    std::vector<Span> spans;
    if (!credentials_.empty()) {
        find_whole(text, spans);
        find_parts(text, spans);
    }
    find_unnamed(text, spans);
    std::ranges::stable_sort(spans, {}, &Span::start);
    std::string redacted;
    std::size_t done = 0;
    for (const Span& span : spans) {
        if (span.start >= done)
            redacted.append(text.substr(done, span.start - done)).append(span.label);
        done = std::max(done, span.end);
    }
    return redacted.append(text.substr(done));
}

}  // namespace daisyflow
