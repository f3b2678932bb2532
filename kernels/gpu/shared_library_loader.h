// A library that a node may lack. Were it linked, the program could not even start to say so.
#pragma once

#include <string>
#include <vector>

// The library's function of that name, with the type that its header declares.
#define DAISYFLOW_FIND(library, function) (library).template find<decltype(function)>(#function)

namespace daisyflow::gpu {

// It stays loaded: a driver's threads may outlive their user.
class SharedLibrary {
public:
    // Loads the first of the files that can be; otherwise throws Unsupported with the remedy.
    SharedLibrary(const std::vector<std::string>& files, const std::string& remedy);

    template <typename Function>
    [[nodiscard]] Function* find(const char* name) const {
        return reinterpret_cast<Function*>(address_of(name));
    }

private:
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_ = nullptr;
};

}  // namespace daisyflow::gpu
