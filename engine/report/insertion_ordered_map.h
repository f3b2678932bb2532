// A map that lists its keys in the order in which they first came, so that a report's groups keep
// the order of the workflow.
#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

namespace daisyflow {

template <typename Key, typename Value>
class InsertionOrderedMap {
public:
    Value& operator[](const Key& key) {
        const auto [place, is_new] = places_.try_emplace(key, entries_.size());
        if (is_new) entries_.emplace_back(key, Value());
        return entries_[place->second].second;
    }

    [[nodiscard]] const std::vector<std::pair<Key, Value>>& entries() const { return entries_; }

private:
    std::vector<std::pair<Key, Value>> entries_;
    std::map<Key, std::size_t> places_;
};

}  // namespace daisyflow
