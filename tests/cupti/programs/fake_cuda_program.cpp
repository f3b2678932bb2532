// pretend_work STEP...: a program for the pretend driver. A step is `N*STEPS`, that many launches
// of 1,000 threads; `enable` or `disable`; `fork`, after which both go on; or `_exit`.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>
#include <vector>

#include "include/daisyflow/control.h"

namespace {

void launch(int launches, int steps) {
    static std::array<char, 16> symbol{"_Z5chainPfi"};
    void* argument = &steps;
    cuInit(0);
    for (int i = 0; i < launches; ++i) {
        cuLaunchKernel(reinterpret_cast<CUfunction>(symbol.data()), 10, 1, 1, 100, 1, 1, 0, nullptr,
                       &argument, nullptr);
    }
}

}  // namespace

int main(int argc, char** argv) {
    for (const std::string& step : std::vector<std::string>(argv + 1, argv + argc)) {
        if (step == "enable") daisyflow_enable();
        if (step == "disable") daisyflow_disable();
        if (step == "fork" && ::fork() < 0) return 1;
        if (step == "_exit") {
            ::wait(nullptr);
            ::_exit(0);
        }
        if (const auto star = step.find('*'); star != std::string::npos)
            launch(std::stoi(step), std::stoi(step.substr(star + 1)));
    }
    ::wait(nullptr);
    return 0;
}
