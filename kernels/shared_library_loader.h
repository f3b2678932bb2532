// Loads a library that a node may lack. A program that was linked with it could not even start
// there to report the problem.
#pragma once

#include <dlfcn.h>

#include "kernels/kernel_interface.h"

// The library's function of that name, with the type that its header declares.
#define DAISYFLOW_FIND(library, function) (library).template find<decltype(function)>(#function)

namespace daisyflow {

// The library is never unloaded, because a driver's threads may outlive this object.
class SharedLibrary {
public:
    // Loads the first file that it can. If there is none, it throws Unsupported with the remedy.
    SharedLibrary(const std::vector<std::string>& files, const std::string& remedy) {
        std::string first_error;
        for (const std::string& file : files) {
            handle_ = ::dlopen(file.c_str(), RTLD_NOW);
            if (handle_ != nullptr) return;
            if (first_error.empty()) first_error = ::dlerror();
        }
        throw Unsupported(first_error + "; " + remedy);
    }

    template <typename Function>
    [[nodiscard]] Function* find_or_null(const char* name) const {
        return reinterpret_cast<Function*>(::dlsym(handle_, name));
    }

    template <typename Function>
    [[nodiscard]] Function* find(const char* name) const {
        if (auto* function = find_or_null<Function>(name)) return function;
        throw Unsupported(std::string(::dlerror()) + "; upgrade that library");
    }

private:
    void* handle_ = nullptr;
};

}  // namespace daisyflow
