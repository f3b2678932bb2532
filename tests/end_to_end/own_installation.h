// A copy of the installation in a sandbox, in which scripts stand in for the GPUs' programs.
#pragma once

#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

// `kept` are the real helpers, as in "worker,keeper". `script` replaces those of the `apis`.
inline void install_stand_ins(Sandbox& box, const std::string& kept, const std::string& apis,
                              const std::string& script) {
    box.write("stand-in", script);
    box.must(R"sh(
from=$(dirname "$(which daisyflow)")/.. helpers=libexec/daisyflow/$(uname -m)
mkdir -p $T/own/bin $T/own/$helpers
cp -r "$from/share" $T/own
cp "$from/bin/daisyflow" $T/own/bin
cp "$from/$helpers"/daisyflow-{)sh" +
             kept + "} $T/own/$helpers\nfor api in " + apis +
             "; do install stand-in $T/own/$helpers/daisyflow-$api; done");
    box.environment["PATH"] = (box.root() / "own/bin:").string() + box.environment["PATH"];
}

}  // namespace daisyflow::test
