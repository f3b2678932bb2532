// What daisyflow-midwife answers on descriptor 3 when it has started a child for its parent.
#pragma once

namespace daisyflow {

struct SpawnReply {
    int pid = 0;         // 0 or less if there is no child
    int error = 0;       // why the child could not run the program
    double started = 0;  // seconds by the steady clock
};

}  // namespace daisyflow
