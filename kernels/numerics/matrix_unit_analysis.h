// Analyses one matrix unit: infers its model, and checks how well the model predicts it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/numerics/arithmetic_properties.h"

namespace daisyflow::numerics {

inline constexpr std::uint64_t default_products = 100'000;

// The comparison of a model with a unit, or with a recording of one.
struct ModelCheck {
    std::uint64_t products = 0;
    std::uint64_t mismatches = 0;

    // Of the first mismatch.
    std::uint64_t index = 0;
    Observation seen;
    double predicted = 0;

    void add(const Model& model, const Operands& operands, double d);
};

// Checks the model on seeded random inner products that the probes did not use.
[[nodiscard]] ModelCheck check_model(Unit& unit, const Model& model, std::uint64_t products);

// The bits of the unit's results for a fixed set of inner products. No model enters into it, so it
// also tells apart units that none fits.
[[nodiscard]] std::string signature_of(Unit& unit);

struct UnitAnalysis {
    std::string instruction;
    Model model;
    ModelCheck model_check;
    bool extra_bits_survive = false;
    bool order_matters = false;
    std::optional<CounterExample> counter_example;
    std::string signature;
};

// Throws WrongResult if the unit contradicts itself.
[[nodiscard]] UnitAnalysis analyse_unit(std::string instruction, Unit& unit,
                                        std::uint64_t products);

struct DeviceAnalysis {
    std::string id;
    std::string name;
    std::vector<UnitAnalysis> analyses;
};

struct NodeAnalysis {
    std::vector<DeviceAnalysis> devices;
    std::vector<std::string> absent;    // why a device has no unit to examine
    std::vector<std::string> warnings;  // what a device has and was not examined
};

}  // namespace daisyflow::numerics
