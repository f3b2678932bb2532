#include "kernels/gpu/shared_library_loader.h"

#include <dlfcn.h>

#include "kernels/kernel_interface.h"

namespace daisyflow::gpu {

SharedLibrary::SharedLibrary(const std::vector<std::string>& files, const std::string& remedy) {
    std::string first_error;
    for (const std::string& file : files) {
        handle_ = dlopen(file.c_str(), RTLD_NOW);
        if (handle_ != nullptr) return;
        if (first_error.empty()) first_error = dlerror();
    }
    throw Unsupported(first_error + "; " + remedy);
}

void* SharedLibrary::address_of(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) throw Unsupported(std::string(dlerror()) + "; upgrade that library");
    return address;
}

}  // namespace daisyflow::gpu
