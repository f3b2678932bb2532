// The results of a run's cases. Most entries only point into the run's records, so that a large
// report does not double the memory. Non-const access copies a result, so no record changes.
#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "model/result.h"

namespace daisyflow {

class ResultList {
public:
    template <typename List>
    struct Iterator {
        using difference_type = std::ptrdiff_t;
        using value_type = Result;

        List* list = nullptr;
        std::size_t index = 0;

        auto& operator*() const { return (*list)[index]; }
        Iterator& operator++() {
            ++index;
            return *this;
        }
        Iterator operator++(int) { return {list, index++}; }
        bool operator==(const Iterator&) const = default;
    };

    ResultList() = default;
    ResultList(const std::vector<Result>& results) {
        for (const Result& result : results) push_back(result);
    }

    // `result` must outlive the list.
    void refer_to(const Result& result) { referred_.push_back(&result); }

    Result& push_back(Result result) {
        referred_.push_back(nullptr);
        return own_[size() - 1] = std::move(result);
    }

    [[nodiscard]] std::size_t size() const { return referred_.size(); }

    const Result& operator[](std::size_t index) const {
        return referred_.at(index) != nullptr ? *referred_[index] : own_.at(index);
    }
    Result& operator[](std::size_t index) {
        if (const Result* result = std::exchange(referred_.at(index), nullptr))
            own_[index] = *result;
        return own_.at(index);
    }

    [[nodiscard]] Iterator<const ResultList> begin() const { return {this, 0}; }
    [[nodiscard]] Iterator<const ResultList> end() const { return {this, size()}; }
    [[nodiscard]] Iterator<ResultList> begin() { return {this, 0}; }
    [[nodiscard]] Iterator<ResultList> end() { return {this, size()}; }

private:
    std::vector<const Result*> referred_;  // null for those in `own_`
    std::map<std::size_t, Result> own_;
};

}  // namespace daisyflow
