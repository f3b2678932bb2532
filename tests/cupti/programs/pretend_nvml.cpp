// A libnvidia-ml.so.1 with one GPU that draws 200 W and is held back by its power limit. Like the
// real one, its energy counter steps ten times a second. With PRETEND_SICK set, its memory has
// had errors. With PRETEND_SPELLS set, it is held back only while nobody looks, which its counter
// of that time shows. Each reading of a counter adds a line to the file PRETEND_CALLS.
#include <strings.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

struct FieldValue {
    unsigned field;
    unsigned scope;
    long long timestamp;
    long long latency;
    int type;
    int status;
    unsigned long long value;
};

void log_call() {
    if (const char* file = std::getenv("PRETEND_CALLS"))
        std::ofstream(file, std::ios::app) << "call\n";
}

}  // namespace

// NOLINTBEGIN(readability-*): the names are NVIDIA's
extern "C" {

int nvmlInit_v2() {
    return 0;
}

const char* nvmlErrorString(int) {
    return "Not Found";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = 1;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned, void**) {
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void**) {
    return ::strcasecmp(address, "0000:3B:00.0") == 0 ? 0 : 6;
}

int nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
    log_call();
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    *millijoules = 20'000 * (now / std::chrono::milliseconds(100));
    return 0;
}

int nvmlDeviceGetFieldValues(void*, int, FieldValue* field) {
    log_call();
    if (field->field != 74 || std::getenv("PRETEND_SPELLS") == nullptr) return 3;
    field->type = 3;
    field->value = std::chrono::steady_clock::now().time_since_epoch().count();
    return 0;
}

int nvmlDeviceGetPowerUsage(void*, unsigned* milliwatts) {
    *milliwatts = 200'000;
    return 0;
}

int nvmlDeviceGetClockInfo(void*, int clock, unsigned* megahertz) {
    *megahertz = clock == 1 ? 1400 : 2600;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void*, unsigned long long* reasons) {
    *reasons = std::getenv("PRETEND_SPELLS") != nullptr ? 0 : 0x4;
    return 0;
}

int nvmlDeviceGetVbiosVersion(void*, char* text, unsigned size) {
    return std::snprintf(text, size, "94.02.5C.00.04") > 0 ? 0 : 7;
}

int nvmlDeviceGetEccMode(void*, int* present, int* pending) {
    *present = *pending = 1;
    return 0;
}

int nvmlDeviceGetTotalEccErrors(void*, int is_uncorrected, int, unsigned long long* count) {
    const unsigned long long errors = is_uncorrected != 0 ? 2 : 7;
    *count = std::getenv("PRETEND_SICK") != nullptr ? errors : 0;
    return 0;
}

int nvmlDeviceGetRemappedRows(void*, unsigned*, unsigned*, unsigned* is_pending, unsigned*) {
    *is_pending = std::getenv("PRETEND_SICK") != nullptr ? 1 : 0;
    return 0;
}
}
// NOLINTEND(readability-*)
