#include "store/software_lists.h"

#include "base/error.h"
#include "base/text.h"
#include "store/history_file_format.h"

namespace daisyflow {
namespace {

Path software_file(const HistoryKey& key, const std::string& digest) {
    return history_folder(key).parent_path() / software_folder / digest;
}

std::string lines_of_list(const Pairs& list) {
    std::string lines;
    for (const auto& [name, value] : list) lines += line_of({name, value});
    return lines;
}

}  // namespace

std::string SoftwareLists::add(const Pairs& list) {
    const auto [place, is_new] = added_.try_emplace(list);
    if (is_new) {
        place->second = digest_of(lines_of_list(list));
        known_[place->second] = list;
    }
    return place->second;
}

void SoftwareLists::store() const {
    for (const auto& [list, digest] : added_) {
        const Path file = software_file(key_, digest);
        if (path_exists(file)) continue;
        make_directories(file.parent_path());
        static_cast<void>(write_once(file, lines_of_list(list)));
    }
}

const Pairs& SoftwareLists::find(const std::string& digest) {
    const auto [place, is_new] = known_.try_emplace(digest);
    if (!is_new) return place->second;
    try {
        const std::string lines = read_file(software_file(key_, digest));
        for (const auto& line : split(digest_of(lines) == digest ? lines : "", "\n")) {
            const Strings cells = cells_of(line);
            place->second.emplace_back(cells.front(), cells.back());
        }
    } catch (const SystemError&) {
        // The caller can still say that the list changed.
    }
    return place->second;
}

}  // namespace daisyflow
