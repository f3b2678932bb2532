#include "report/xml_escaping.h"

#include <map>

#include "base/text.h"

namespace daisyflow {

std::string escaped(std::string_view text) {
    static const std::map<char, std::string_view> entities{{'&', "&amp;"},  {'<', "&lt;"},
                                                           {'>', "&gt;"},   {'"', "&quot;"},
                                                           {'\n', "&#10;"}, {'\t', "&#9;"}};
    std::string result;
    for (const char letter : printable(text)) {
        const auto entity = entities.find(letter);
        result += entity == entities.end() ? std::string_view(&letter, 1) : entity->second;
        // XML forbids U+FFFE and U+FFFF, so they become the replacement character U+FFFD.
        if (result.ends_with("\xEF\xBF\xBE") || result.ends_with("\xEF\xBF\xBF"))
            result.back() = '\xBD';
    }
    return result;
}

}  // namespace daisyflow
