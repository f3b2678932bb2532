// What the tests of builds and of the tasks' copies share.
#pragma once

#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

inline constexpr const char* commit_all =
    "git init -q . && git add . && git -c user.name=a -c user.email=a@example.org commit -qm a\n";

// Each case must have read the value of that parameter as `seen`.
inline void check_own_figures(const json& report, const std::string& parameter) {
    CHECK(report["cases"].size() > 1);
    for (const json& one : report["cases"])
        CHECK(value_of(one, "seen") == std::stod(one["parameters"][parameter].get<std::string>()));
}

}  // namespace daisyflow::test
