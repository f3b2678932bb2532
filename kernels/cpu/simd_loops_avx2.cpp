// The measured loops for AVX2 with FMA.
#include <immintrin.h>

#include "kernels/cpu/simd_loop_templates.h"

namespace daisyflow::cpu {
namespace {

struct Avx2 {
    using Doubles = __m256d;
    using Floats = __m256;
    using Words = std::uint64_t __attribute__((vector_size(32), may_alias));

    // Two pipes with a latency of up to five cycles need ten.
    static constexpr std::size_t chains = 12;

    static Doubles multiply_add(Doubles sum, Doubles x, Doubles y) {
        return _mm256_fmadd_pd(x, y, sum);
    }
    static Floats multiply_add(Floats sum, Floats x, Floats y) {
        return _mm256_fmadd_ps(x, y, sum);
    }

    static void store_pair(double* to, Doubles first, Doubles second) {
        _mm256_stream_pd(to, first);
        _mm256_stream_pd(to + 4, second);
    }
    static void finish_stores() { _mm_sfence(); }
};

}  // namespace

const Loops avx2_loops = loops_for<Avx2>("avx2");

}  // namespace daisyflow::cpu
