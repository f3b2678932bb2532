#include "model/slurm_gres.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace daisyflow {

std::vector<Accelerator> gpus_in_gres(std::string gres) {
    constexpr double most_gpus = 1'000'000;
    for (auto open = gres.find('('); open != std::string::npos; open = gres.find('(')) {
        gres.erase(open, std::min(gres.find(')', open), gres.size()) - open + 1);
    }
    std::vector<Accelerator> gpus;
    for (const auto& entry : split(gres, ",")) {
        Strings fields = split(entry, ":");
        std::erase(fields, "no_consume");
        const double count = fields.size() < 2 ? 0 : parse_number(fields.back()).value_or(0);
        if (count >= 1 && count <= most_gpus && fields[0] == "gpu")
            gpus.push_back({fields[fields.size() - 2], static_cast<int>(count)});
    }
    return gpus;
}

}  // namespace daisyflow
