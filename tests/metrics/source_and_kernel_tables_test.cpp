// The tables of sources and of CPU kernels must implement what the catalogues describe.
#include "kernels/cpu/kernel_factories.h"
#include "metrics/source.h"
#include "model/kernel_catalogue.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {

TEST_CASE("a source has a meter or a pass exactly where its catalogue entry says so") {
    const std::vector<Source> sources = make_sources(true);
    for (const SourceKind& kind : source_kinds()) {
        CAPTURE(kind.name);
        const auto source = std::ranges::find_if(
            sources, [&](const Source& one) { return contains(one.names, kind.name); });
        CHECK(kind.has_meter == (source != sources.end() && source->make_meter != nullptr));
        CHECK(kind.needs_pass == (source != sources.end() && source->run_pass != nullptr));
    }
}

TEST_CASE("a kernel has a CPU factory exactly if the catalogue sends it to daisyflow-cpu") {
    for (const KernelKind& kind : kernel_kinds()) {
        CAPTURE(kind.name);
        const bool is_for_cpu = contains(kind.find_option("device")->choices, "cpu");
        CHECK(std::ranges::count(cpu::kernel_factories, kind.name, &cpu::KernelFactory::name) ==
              (is_for_cpu && kind.program.empty() ? 1 : 0));
    }
}

}  // namespace daisyflow::test
