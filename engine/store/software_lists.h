// A build's toolchain and a case's libraries are long lists that seldom change. So a history holds
// each list once, in software/DIGEST, and a point's context has only the digest. The file has a
// line for each entry, with its name and its value.
#pragma once

#include <map>
#include <string>

#include "model/run_history.h"

namespace daisyflow {

class SoftwareLists {
public:
    explicit SoftwareLists(HistoryKey key) : key_(std::move(key)) {}

    // Returns the digest. The list is only in memory until store() is called.
    [[nodiscard]] std::string add(const Pairs& list);

    // Writes the added lists that the history lacks.
    void store() const;

    // Returns an empty list if its file is lost, damaged or unreadable.
    [[nodiscard]] const Pairs& find(const std::string& digest);

private:
    HistoryKey key_;
    std::map<Pairs, std::string> added_;  // with their digests
    std::map<std::string, Pairs> known_;  // by digest
};

}  // namespace daisyflow
