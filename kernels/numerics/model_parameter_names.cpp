#include "kernels/numerics/model_parameter_names.h"

#include <array>

namespace daisyflow::numerics {
namespace {

using Text = std::string;

template <typename Enumeration>
Text word(Enumeration value, std::initializer_list<const char*> words) {
    return words.begin()[static_cast<int>(value)];
}

Text word(Rounding rounding) {
    return word(rounding, {"truncate", "nearest-even", "nearest-away", "down", "up", "truncate"});
}

Text kept(bool is_kept) {
    return is_kept ? "kept" : "flushed";
}

Text order_of(const Model& model) {
    Text text;
    for (const int position : model.order)
        text += (text.empty() ? "" : ",") + std::to_string(position);
    return text.empty() ? "natural" : text;
}

Text normalisation_of(const Model& model) {
    if (model.block_width == 1) return "per-addition";
    return word(model.normalisation, {"per-block", "per-addition", "pairwise"});
}

constexpr std::array<Parameter, 17> table{{
    {"block_width", [](const Model& m) { return std::to_string(m.block_width); }},
    {"extra_bits",
     [](const Model& m) { return m.extra_bits ? std::to_string(*m.extra_bits) : "exact"; }},
    {"sticky_bit",
     [](const Model& m) -> Text {
         if (!m.extra_bits) return "exact";
         return m.alignment == Rounding::sticky ? "yes" : "no";
     }},
    {"product_rounding",
     [](const Model& m) { return m.product_rounding ? word(*m.product_rounding) : "exact"; }},
    {"accumulation_rounding",
     [](const Model& m) { return m.extra_bits ? word(m.alignment) : "exact"; }},
    {"result_rounding", [](const Model& m) { return word(m.rounding); }},
    {"result_bits", [](const Model& m) { return std::to_string(m.result_bits()); }},
    {"normalisation", normalisation_of},
    {"product_exponent",
     [](const Model& m) -> Text {
         if (!m.extra_bits) return "exact";
         return word(m.product_exponent, {"as-stored", "of-factors", "normalised"});
     }},
    {"accumulator_added",
     [](const Model& m) -> Text { return m.accumulator_last ? "last" : "first"; }},
    {"order", order_of},
    {"subnormal_inputs", [](const Model& m) { return kept(m.subnormal_inputs); }},
    {"subnormal_accumulator", [](const Model& m) { return kept(m.subnormal_accumulator); }},
    {"subnormal_outputs", [](const Model& m) { return kept(m.subnormal_outputs); }},
    {"least_exponent",
     [](const Model& m) { return m.least_exponent ? std::to_string(*m.least_exponent) : "none"; }},
    {"overflow", [](const Model& m) -> Text { return m.saturates ? "saturates" : "infinity"; }},
    {"negative_zero",
     [](const Model& m) -> Text { return m.has_negative_zero ? "kept" : "never"; }},
}};

}  // namespace

std::span<const Parameter> parameters() {
    return table;
}

std::string describe(const Model& model) {
    Text text;
    for (const Parameter& parameter : table)
        text += (text.empty() ? "" : " ") + Text(parameter.name) + "=" + parameter.text(model);
    return text;
}

}  // namespace daisyflow::numerics
