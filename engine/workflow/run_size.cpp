#include "workflow/run_size.h"

namespace daisyflow {

double result_bytes(const Benchmark& benchmark) {
    constexpr double figure_bytes = 600;
    constexpr int most_samples_until_stable = 100;
    // What comes unasked: a command's runtime, cpu_time and max_rss, and a kernel's own figures.
    const std::size_t unasked = benchmark.kernel.empty() ? 3 : 10;
    const std::size_t figures = unasked + benchmark.metrics.size() + benchmark.extract.size();
    const double samples =
        benchmark.measurements > 0 ? benchmark.measurements : most_samples_until_stable;
    return case_bytes + static_cast<double>(figures) * (figure_bytes + samples * sizeof(double));
}

}  // namespace daisyflow
