// The measured loops for Arm's NEON.
#include <arm_neon.h>

#include "kernels/cpu/simd_loop_templates.h"

namespace daisyflow::cpu {
namespace {

struct Neon {
    using Doubles = float64x2_t;
    using Floats = float32x4_t;
    using Words = uint64x2_t;

    // Enough for four pipes with a latency of six cycles.
    static constexpr std::size_t chains = 24;

    static Doubles multiply_add(Doubles sum, Doubles x, Doubles y) { return vfmaq_f64(sum, x, y); }
    static Floats multiply_add(Floats sum, Floats x, Floats y) { return vfmaq_f32(sum, x, y); }

    // NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes through it
    static void store_pair(double* to, Doubles first, Doubles second) {
        asm volatile("stnp %q1, %q2, [%0]" : : "r"(to), "w"(first), "w"(second) : "memory");
    }
    static void finish_stores() { asm volatile("dsb ishst" : : : "memory"); }
};

}  // namespace

const Loops neon_loops = loops_for<Neon>("neon");

}  // namespace daisyflow::cpu
