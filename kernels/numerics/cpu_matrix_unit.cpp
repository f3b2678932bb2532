// The CPU's matrix unit that can be probed: the dot product of AVX512-BF16.
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/kernel_interface.h"
#include "kernels/numerics/matrix_unit_devices.h"

namespace daisyflow::numerics {

#ifdef __x86_64__

namespace {

int packed(const std::vector<double>& pair) {
    return static_cast<int>(bf16.encode(pair[0]) | bf16.encode(pair[1]) << 16);
}

__attribute__((target("avx512f,avx512bf16"))) float dot_product(int a, int b, float c) {
    const __m512i as = _mm512_set1_epi32(a);
    const __m512i bs = _mm512_set1_epi32(b);
    return _mm512_cvtss_f32(_mm512_dpbf16_ps(_mm512_set1_ps(c), __builtin_bit_cast(__m512bh, as),
                                             __builtin_bit_cast(__m512bh, bs)));
}

class DotProductUnit : public Unit {
public:
    DotProductUnit() : Unit({&bf16, &fp32, 2}) {}

    std::vector<double> compute(const std::vector<Operands>& batch) override {
        std::vector<double> results;
        results.reserve(batch.size());
        for (const auto& [a, b, c] : batch)
            results.push_back(dot_product(packed(a), packed(b), static_cast<float>(c)));
        return results;
    }
};

}  // namespace

Device open_cpu() {
    if (!__builtin_cpu_supports("avx512bf16"))
        throw Unsupported("the processor has no AVX512-BF16");
    Device device{"cpu", "AVX512-BF16"};
    device.instructions.push_back({"vdpbf16ps", std::make_unique<DotProductUnit>()});
    return device;
}

#else

Device open_cpu() {
    throw Unsupported("the only unit of a processor that can be probed is x86's AVX512-BF16");
}

#endif

}  // namespace daisyflow::numerics
