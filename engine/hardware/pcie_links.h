// The PCI Express links between a device and the processor, as sysfs below system_root() has them.
#pragma once

#include <string>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

// A link's lanes, or its GT/s. 0: sysfs does not say.
struct LinkFigure {
    double present = 0;
    double offered = 0;  // by both of its ends

    [[nodiscard]] bool is_short() const { return present < offered; }
};

struct PcieLink {
    std::string address;  // of its lower end: the device, or a switch above it
    LinkFigure width;
    LinkFigure speed;
    bool is_of_card = false;  // the lower end has the device's maker, whose driver may slow it

    [[nodiscard]] bool is_short() const { return width.is_short() || speed.is_short(); }
};

// The device's own link, and then that of each switch above it. `most_lanes` is what its board has
// wired, if that is less than its chip offers.
[[nodiscard]] std::vector<PcieLink> read_pcie_links(const std::string& address, int most_lanes = 0);

// The features of the device `name`. `why_idle` says why a card that saves power on its link could
// not be loaded; what such a link falls short in is then unknown.
[[nodiscard]] Pairs link_features(const std::string& name, const std::vector<PcieLink>& links,
                                  const std::string& why_idle = "");

}  // namespace daisyflow
