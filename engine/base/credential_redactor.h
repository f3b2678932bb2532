// Removes credentials from text that other people may read.
//
// A program may print a credential truncated, wrapped, quoted or escaped. So only letters and
// digits are compared, in lower case, and any eight in a row from a credential are redacted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/environment_variables.h"

namespace daisyflow {

class Redactor {
public:
    Redactor() = default;
    explicit Redactor(const Environment& environment) { add(environment); }

    // Remembers the credentials that the variables contain, if any.
    void add(const Environment& environment);
    void add(const std::string& name, const std::string& value);

    // Replaces each part of a known credential by $NAME, and any other password in a URL or an
    // Authorization header by ***.
    [[nodiscard]] std::string redact(std::string_view text) const;

private:
    struct Credential {
        std::string label;
        std::string value;
        std::string letters;
    };
    struct Span {
        std::size_t start;
        std::size_t end;
        std::string_view label;
    };

    void find_whole(std::string_view text, std::vector<Span>& spans) const;
    void find_parts(std::string_view text, std::vector<Span>& spans) const;
    static void find_unnamed(std::string_view text, std::vector<Span>& spans);

    std::vector<Credential> credentials_;
    // Maps each run of eight letters to the index of its credential.
    std::unordered_map<std::uint64_t, std::size_t> owners_;
};

}  // namespace daisyflow
