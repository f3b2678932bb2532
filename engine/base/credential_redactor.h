// Takes credentials out of text that others may read.
//
// A program may print one cut short, wrapped, quoted or escaped. So only letters and digits are
// compared, in lower case, and any eight in a row that a credential also has are a part of it.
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

    // These note the credentials that the variables hold, if any.
    void add(const Environment& environment);
    void add(const std::string& name, const std::string& value);

    // With $NAME for each part of a variable's credential, and *** for any other password of a URL
    // or of an Authorization header.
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
    std::unordered_map<std::uint64_t, std::size_t> owners_;  // of each eight letters in a row
};

}  // namespace daisyflow
