#include "site/processor_specifications.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/installation_paths.h"
#include "base/text.h"
#include "base/units.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {
namespace {

// Reads a share such as "1/64" or "0.5".
double parse_share(const std::string& text) {
    const Strings parts = split(text, "/ ");
    const double top = parts.empty() || parts.size() > 2 ? 0 : parse_number(parts[0]).value_or(0);
    const double bottom = parts.size() == 2 ? parse_number(parts[1]).value_or(0) : 1;
    if (top > 0 && top <= bottom) return top / bottom;
    throw InputError("write the share of single precision's rate, such as 1/2 or 1/64");
}

double parse_per_cycle(const std::string& text) {
    const auto number = parse_number(text);
    if (number && *number > 0 && *number <= 1e5) return *number;
    throw InputError("write how many one core can do in one cycle, such as 16");
}

double parse_bandwidth(const std::string& text) {
    const Quantity bandwidth = parse_quantity(text);
    if (bandwidth.unit == "B/s" && bandwidth.value > 0) return bandwidth.value;
    throw InputError("write a bandwidth with its unit, such as 460.8 GB/s");
}

void read_gpu(const Field& field, Specification& gpu) {
    field.allow_keys(
        {"source", "matches", "compute_units", "lanes", "fp64_rate", "clock", "memory_bandwidth"});
    if (!field["compute_units"] || !field["lanes"] || !field["clock"])
        field.error_at_key("a GPU needs 'compute_units', 'lanes' and 'clock'; add what is missing");
    gpu.is_gpu = true;
    gpu.cores = field["compute_units"].count(1, most_cores).value_or(0);
    gpu.flop_sp = 2.0 * field["lanes"].count(1, most_cores).value_or(0);
    gpu.flop_dp = gpu.flop_sp * field["fp64_rate"].parsed(parse_share).value_or(0);
}

void read_cpu(const Field& field, const Specifications& known, Specification& cpu) {
    field.allow_keys({"source", "matches", "design", "cores", "clock", "turbo_clock",
                      "all_core_clock", "vector_clock", "flop_dp_per_cycle", "flop_sp_per_cycle",
                      "loads_per_cycle", "vector_loads_per_cycle", "load_bytes_per_cycle",
                      "memory_bandwidth"});
    const Specification design =
        field["design"]
            .parsed([&](const std::string& name) { return require_specification(name, known); })
            .value_or(Specification{});
    const auto per_cycle = [&](const char* key, double otherwise) {
        return field[key].parsed(parse_per_cycle).value_or(otherwise);
    };
    cpu.design = design.name;
    cpu.cores = field["cores"].count(1, most_cores).value_or(0);
    cpu.turbo_clock = field["turbo_clock"].parsed(parse_clock).value_or(0);
    cpu.all_core_clock = field["all_core_clock"].parsed(parse_clock).value_or(0);
    cpu.vector_clock = field["vector_clock"].parsed(parse_clock).value_or(0);
    cpu.flop_dp = per_cycle("flop_dp_per_cycle", design.flop_dp);
    cpu.flop_sp = per_cycle("flop_sp_per_cycle", design.flop_sp);
    cpu.loads = per_cycle("loads_per_cycle", design.loads);
    cpu.vector_loads = per_cycle("vector_loads_per_cycle", design.vector_loads);
    cpu.load_bytes = per_cycle("load_bytes_per_cycle", design.load_bytes);
    for (const char* key : {"turbo_clock", "all_core_clock"}) {
        if (field[key].parsed(parse_clock).value_or(cpu.clock) < cpu.clock)
            field[key].error("this is below the base 'clock'; swap them, or lower that");
    }
    const bool has_a_clock =
        field["clock"] || field["turbo_clock"] || field["all_core_clock"] || field["vector_clock"];
    if (has_a_clock && (!field["clock"] || !field["cores"]))
        field.error_at_key("a CPU needs 'cores' and its base 'clock'; add what is missing");
    if (!field["design"] && !field["flop_dp_per_cycle"] && !field["flop_sp_per_cycle"] &&
        !field["loads_per_cycle"] && !field["memory_bandwidth"])
        field.error_at_key(
            "this gives no ceiling; add 'design', or figures such as 'flop_dp_per_cycle'");
}

}  // namespace

Specifications read_specifications(const Field& field, const Specifications& known) {
    constexpr std::size_t most_entries = 1000;
    Specifications own;
    Specifications all = known;
    for (const Field& entry : field.entries()) {
        if (own.size() == most_entries) {
            entry.error_at_key(fmt::format(
                "there may be {} specifications; keep those of this cluster", most_entries));
            break;
        }
        Specification one{
            .name = entry.key().text,
            .source = entry["source"] ? entry["source"].text() : field.diagnostics().file(),
            .matches = entry["matches"].texts(),
            .clock = entry["clock"].parsed(parse_clock).value_or(0),
            .memory_bandwidth = entry["memory_bandwidth"].parsed(parse_bandwidth).value_or(0)};
        if (entry["compute_units"] || entry["lanes"]) {
            read_gpu(entry, one);
        } else {
            read_cpu(entry, all, one);
        }
        own.push_back(one);
        all.insert(all.begin(), std::move(one));
    }
    return own;
}

const Specifications& shipped_specifications() {
    static const Specifications shipped = [] {
        const Path file = installed_file("specifications.yaml");
        Diagnostics diagnostics(file);
        const Yaml root = load_yaml(file, diagnostics);
        Specifications read = read_specifications({root, {}, diagnostics}, {});
        if (diagnostics.failed())
            throw SystemError("the installation is damaged:\n" + join(diagnostics.errors(), "\n"));
        return read;
    }();
    return shipped;
}

Specifications with_shipped(Specifications own) {
    own.insert(own.end(), shipped_specifications().begin(), shipped_specifications().end());
    return own;
}

}  // namespace daisyflow
