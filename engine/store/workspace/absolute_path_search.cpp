#include "store/workspace/absolute_path_search.h"

#include <cctype>

#include "base/named_values.h"

namespace daisyflow {
namespace {

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           contains(std::string_view("_.-+"), letter);
}

}  // namespace

std::vector<PathMention> find_mentions(std::string_view text, std::string_view folder) {
    std::vector<PathMention> mentions;
    for (auto start = text.find(folder); start != std::string_view::npos;
         start = text.find(folder, start + folder.size())) {
        const std::size_t after = start + folder.size();
        std::size_t word = start;
        while (word > 0 && is_name_letter(text[word - 1])) --word;
        if ((after < text.size() && is_name_letter(text[after])) ||
            (word != start && word > 0 && text[word - 1] == '/'))
            continue;
        std::size_t end = after;
        while (end < text.size() && (text[end] == '/' || is_name_letter(text[end]))) ++end;
        mentions.push_back({start, text.substr(after, end - after)});
    }
    return mentions;
}

}  // namespace daisyflow
