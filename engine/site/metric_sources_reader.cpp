#include "site/metric_sources_reader.h"

#include <fmt/core.h>

#include "model/metric_source_catalogue.h"

namespace daisyflow {

SourceChoice read_source_choice(const Field& field) {
    if (field && !field.is_map()) {
        field.error("write 'sources: {force: likwid}' or 'sources: {forbid: [counted, modelled]}'");
        return {};
    }
    field.allow_keys({"force", "forbid"});
    Strings known;
    for (const SourceKind& kind : source_kinds()) {
        if (kind.can_be_chosen) known.push_back(kind.name);
    }
    SourceChoice choice;
    for (const Field& item : field["force"].items()) {
        if (const auto name = item.choice(known)) choice.force.push_back(*name);
    }
    for (const Field& item : field["forbid"].items()) {
        const auto name = item.choice(known);
        if (name && contains(choice.force, *name))
            item.error(fmt::format("'{}' is forced too; remove one of the two", *name));
        if (name) choice.forbid.push_back(*name);
    }
    return choice;
}

}  // namespace daisyflow
