#include "tests/support/scratch.h"

#include "base/text.h"

namespace daisyflow::test {

const Path source_dir = DAISYFLOW_SOURCE_DIR;
const Path binary_dir = DAISYFLOW_BINARY_DIR;

// Under /tmp whatever TMPDIR says: a cluster's sockets need a short path.
Scratch::Scratch() : path_("/tmp/daisyflow-test-" + random_hex(10)) {
    make_directories(path_);
}

Scratch::~Scratch() {
    remove_tree(path_);
}

void Scratch::write(const Path& name, const std::string& content) const {
    make_directories((path_ / name).parent_path());
    replace_file(path_ / name, content);
}

}  // namespace daisyflow::test
