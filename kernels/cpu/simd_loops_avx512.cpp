// The measured loops for AVX-512.
#include <immintrin.h>

#include "kernels/cpu/simd_loop_templates.h"

namespace daisyflow::cpu {
namespace {

struct Avx512 {
    using Doubles = __m512d;
    using Floats = __m512;
    using Words = std::uint64_t __attribute__((vector_size(64), may_alias));

    // Twice what two pipes with a latency of four cycles need.
    static constexpr std::size_t chains = 16;

    static Doubles multiply_add(Doubles sum, Doubles x, Doubles y) {
        return _mm512_fmadd_pd(x, y, sum);
    }
    static Floats multiply_add(Floats sum, Floats x, Floats y) {
        return _mm512_fmadd_ps(x, y, sum);
    }

    static void store_pair(double* to, Doubles first, Doubles second) {
        _mm512_stream_pd(to, first);
        _mm512_stream_pd(to + 8, second);
    }
    static void finish_stores() { _mm_sfence(); }
};

}  // namespace

const Loops avx512_loops = loops_for<Avx512>("avx512");

}  // namespace daisyflow::cpu
