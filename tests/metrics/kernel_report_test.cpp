// Turning a kernel program's report into metrics.
#include "metrics/kernel_report.h"

#include "tests/support/scratch.h"

namespace daisyflow::test {

TEST_CASE(
    "a kernel that was throttled in one repetition of four was so for a quarter of its time") {
    KernelReport report{.seconds = {1, 1, 1, 1}};
    for (const double share : {0, 0, 1, 0})
        report.readings.push_back({"nvml", {{"throttled", share}, {"power", 9}}});
    report.readings[1].notes = {{"power", "it lags"}};
    const Benchmark benchmark;
    MetricCollector collector(benchmark, {}, true);
    collect_kernel_report(decode_kernel_report(encode_kernel_report(report)), collector);
    const std::vector<Metric> metrics = collector.metrics("");
    CHECK(find_metric(metrics, "throttled")->value == 0.25);
    CHECK(find_metric(metrics, "power")->note == "it lags");
}

}  // namespace daisyflow::test
