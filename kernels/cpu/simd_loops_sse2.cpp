// The measured loops for SSE2, which every x86-64 processor has.
#include <immintrin.h>

#include "kernels/cpu/simd_loop_templates.h"

namespace daisyflow::cpu {
namespace {

struct Sse2 {
    using Doubles = __m128d;
    using Floats = __m128;
    using Words = std::uint64_t __attribute__((vector_size(16), may_alias));

    // All 16 registers but the two that hold the factors.
    static constexpr std::size_t chains = 14;

    // Without FMA the product must depend on the chain, or it would be computed only once.
    template <typename Vector>
    static Vector multiply_add(Vector sum, Vector x, Vector y) {
        return sum * x + y;
    }

    static void store_pair(double* to, Doubles first, Doubles second) {
        _mm_stream_pd(to, first);
        _mm_stream_pd(to + 2, second);
    }
    static void finish_stores() { _mm_sfence(); }
};

}  // namespace

const Loops sse2_loops = loops_for<Sse2>("sse2");

}  // namespace daisyflow::cpu
