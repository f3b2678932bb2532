#include "base/installation_paths.h"

#include <string>

namespace daisyflow {

Path installation_root() {
    static const Path root = [] {
        const Path parent =
            std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
        const bool is_helper =
            parent.filename() == "daisyflow" && parent.parent_path().filename() == "libexec";
        return is_helper ? parent.parent_path().parent_path() : parent;
    }();
    return root;
}

Path helper_program(std::string_view role) {
    return helper_program(role, installation_root(), DAISYFLOW_ARCHITECTURE);
}

Path helper_program(std::string_view role, const Path& installation,
                    std::string_view architecture) {
    return installation / "libexec/daisyflow" / architecture /
           std::string("daisyflow-").append(role);
}

Path installed_file(std::string_view name) {
    return installation_root() / "share/daisyflow" / name;
}

}  // namespace daisyflow
