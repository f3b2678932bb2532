// The tables of the builds' toolchains and of the libraries that the cases loaded. Most cases load
// the same libraries, so each distinct set is listed once.
#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "report/html/markup.h"
#include "report/html/sections.h"

namespace daisyflow::html {
namespace {

constexpr std::size_t widest_software_entry = 400;

std::string folded_list_cell(const std::string& summary, const Pairs& entries) {
    std::string items;
    for (const auto& [name, value] : entries) {
        const std::string text = value.empty() ? name : fmt::format("{}: {}", name, value);
        items += element("li", shortened(text, widest_software_entry));
    }
    return fmt::format(R"(<td class="prose"><details>{}<ul>{}</ul></details></td>)",
                       element("summary", shortened(summary, 100)), items);
}

std::string toolchain_table(const Report& report) {
    Table table({"build", "toolchain"});
    for (std::size_t i = 0; i < report.builds.size(); ++i) {
        const Pairs& toolchain = report.builds[i].toolchain;
        if (toolchain.empty()) continue;
        table.add_row(cell(report.plan->builds[i].id, "name") +
                      folded_list_cell(join(names_of(toolchain), ", "), toolchain));
    }
    return table.html();
}

std::string library_table(const PageData& page_data) {
    std::map<std::size_t, std::vector<const DeviceResult*>> users;
    for (const DeviceResult& device_result : page_data.results) {
        if (device_result.library_set == 0) continue;
        auto& cases = users[device_result.library_set];
        if (cases.empty() || cases.back()->index != device_result.index)
            cases.push_back(&device_result);
    }
    Table table({">set", ">cases", "first case", "libraries"});
    for (const auto& [set, cases] : users) {
        const Pairs& libraries = cases.front()->whole.libraries.entries();
        table.add_row(number_cell(static_cast<double>(set), std::to_string(set)) +
                      number_cell(static_cast<double>(cases.size()), std::to_string(cases.size())) +
                      cell(cases.front()->one.id, "name") +
                      folded_list_cell(counted(libraries.size(), "file"), libraries));
    }
    return table.html();
}

}  // namespace

std::string software_section(const PageData& page_data) {
    return toolchain_table(page_data.report) + library_table(page_data);
}

}  // namespace daisyflow::html
