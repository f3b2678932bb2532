#include "yaml/parser.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/utf8_decoding.h"
#include "yaml/syntax_checks.h"

namespace daisyflow {
namespace {

using Kind = YamlNode::Kind;

// Ends the parsing; the error has been reported.
struct Abandon : std::exception {};

// The size of a node with its aliases expanded.
struct Extent {
    std::size_t values = 1;
    std::size_t bytes = 0;
    std::size_t depth = 0;
};

struct Built {
    Yaml node;
    Extent extent;
};

class TreeBuilder : public YAML::EventHandler {
public:
    explicit TreeBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

    [[nodiscard]] const Yaml& root() const { return root_; }

    void OnDocumentStart(const YAML::Mark& mark) override {
        // After a stray comma, yaml-cpp produces empty documents forever.
        if (document_start_ == mark.pos) abandon(at(mark), "this cannot start a value; remove it");
        document_start_ = mark.pos;
        anchors_.clear();
    }
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const bool is_key = !open_.empty() && open_.back().node.is_map() && !open_.back().key;
        YamlNode node{.position = at(mark),
                      .text = null_spelling(source(), at(mark).offset, is_key)};
        node.position.length = node.text.size();
        // An empty value is marked at whatever follows it.
        if (node.text.empty() && !open_.empty() && open_.back().key) {
            node.position = open_.back().key->position;
        }
        add_leaf(std::move(node), anchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        const Position position = inspect_scalar(at(mark).offset, value, diagnostics_);
        add_leaf({.kind = Kind::scalar, .position = position, .text = value, .quoted = tag != "?"},
                 anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            abandon(at(mark), "this alias is inside its own anchor; move it outside");
        }
        count(found->second.extent, at(mark));
        add(found->second, YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(Kind::list, at(mark), tag, anchor, style);
    }
    void OnSequenceEnd() override { close(); }

    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(Kind::map, at(mark), tag, anchor, style);
    }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        YamlNode node;
        YAML::anchor_t anchor = YAML::NullAnchor;
        bool block = false;
        Extent extent;
        Yaml key;
        std::map<std::string, Position> keys;
        std::vector<Yaml> merges;
    };

    static Position at(const YAML::Mark& mark) {
        return {static_cast<std::size_t>(std::max(mark.pos, 0))};
    }
    [[nodiscard]] std::string_view source() const { return diagnostics_.text(); }

    [[noreturn]] void abandon(Position position, std::string message) {
        diagnostics_.error(position, std::move(message));
        throw Abandon();
    }

    void count(const Extent& extent, Position position) {
        values_ += extent.values;
        bytes_ += extent.bytes;
        if (values_ > yaml_most_values || bytes_ > yaml_most_expanded_bytes) {
            abandon(position, fmt::format("with its aliases written out the file passes the limit "
                                          "of {} values or {} MiB; use a matrix, or split the file",
                                          yaml_most_values, yaml_most_expanded_bytes >> 20U));
        }
        if (open_.size() + extent.depth > yaml_most_depth) abandon(position, too_deep_message());
    }

    void add_leaf(YamlNode node, YAML::anchor_t anchor) {
        const Extent extent{.bytes = node.text.size()};
        count(extent, node.position);
        add({std::make_shared<const YamlNode>(std::move(node)), extent}, anchor);
    }

    void open(Kind kind, Position position, const std::string& tag, YAML::anchor_t anchor,
              YAML::EmitterStyle::value style) {
        if (tag != "?" && !tag.empty()) diagnostics_.error(position, tag_message());
        count({.depth = 1}, position);
        open_.push_back({.node = {.kind = kind, .position = position},
                         .anchor = anchor,
                         .block = style == YAML::EmitterStyle::Block,
                         .extent = {.depth = 1}});
    }

    void close() {
        Open closed = std::move(open_.back());
        open_.pop_back();
        // A map's own keys win over merged ones, and an earlier merge over a later.
        std::vector<YamlEntry> entries;
        for (const auto& merged : closed.merges) {
            for (const auto& entry : merged->entries) {
                if (closed.keys.emplace(entry.key.text, entry.key.position).second) {
                    entries.push_back(entry);
                }
            }
        }
        closed.node.entries.insert(closed.node.entries.begin(), entries.begin(), entries.end());
        add({std::make_shared<const YamlNode>(std::move(closed.node)), closed.extent},
            closed.anchor);
    }

    void add(const Built& built, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) anchors_[anchor] = built;
        if (open_.empty()) {
            add_document(built.node);
            return;
        }
        Open& parent = open_.back();
        parent.extent.values += built.extent.values;
        parent.extent.bytes += built.extent.bytes;
        parent.extent.depth = std::max(parent.extent.depth, built.extent.depth + 1);
        if (parent.block && !parent.key) refuse_tab_indent(built.node->position, diagnostics_);
        if (parent.node.is_list()) {
            parent.node.items.push_back(built.node);
        } else if (!parent.key) {
            parent.key = built.node;
        } else {
            add_entry(parent, *std::exchange(parent.key, nullptr), built.node);
        }
    }

    void add_document(const Yaml& node) {
        if (node->is_null()) return;
        if (root_) {
            abandon(node->position,
                    "a second YAML document starts here; put it in a file of its own, or remove "
                    "the '---' above it");
        }
        root_ = node;
    }

    void add_entry(Open& parent, const YamlNode& key, const Yaml& value) {
        if (diagnostics_.full()) throw Abandon();
        if (key.is_list() || key.is_map() || key.text.empty()) {
            diagnostics_.error(key.position, "a key must be a name; quote text that holds [ or {");
        } else if (const auto [first, fresh] = parent.keys.emplace(key.text, key.position);
                   !fresh) {
            diagnostics_.error(key.position,
                               fmt::format("'{}' is already set on line {}; remove or rename one",
                                           key.text, diagnostics_.line_of(first->second)));
        } else if (key.text == "<<" && !key.quoted) {
            add_merges(parent, key, value);
        } else {
            parent.node.entries.push_back({{key.text, key.position}, value});
        }
    }

    void add_merges(Open& parent, const YamlNode& key, const Yaml& value) {
        for (const auto& merged : value->is_list() ? value->items : std::vector{value}) {
            if (!merged->is_map()) {
                diagnostics_.error(key.position,
                                   "'<<' merges maps; write <<: *name or <<: [*a, *b]");
            }
            parent.merges.push_back(merged);
        }
    }

    Diagnostics& diagnostics_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Built> anchors_;
    Yaml root_;
    int document_start_ = -1;
    std::size_t values_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

const YamlEntry* YamlNode::find(std::string_view key) const {
    const auto found =
        std::ranges::find_if(entries, [&](const auto& entry) { return entry.key.text == key; });
    return found == entries.end() ? nullptr : &*found;
}

Yaml parse_yaml(std::string_view bytes, Diagnostics& diagnostics) {
    if (bytes.size() > yaml_most_bytes) {
        diagnostics.error({}, fmt::format("the file passes the limit of {} MiB; use a matrix, or "
                                          "split the file",
                                          yaml_most_bytes >> 20U));
        return nullptr;
    }
    if (!diagnostics.attempt({}, [&] { diagnostics.set_text(decode_text(bytes)); })) return nullptr;
    if (!precheck_yaml_text(diagnostics)) return nullptr;
    TreeBuilder builder(diagnostics);
    try {
        std::istringstream stream(diagnostics.text());
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) continue;
    } catch (const Abandon&) {
        return nullptr;
    } catch (const YAML::Exception& failure) {
        explain_syntax_error(static_cast<std::size_t>(std::max(failure.mark.pos, 0)), failure.msg,
                             diagnostics);
        return nullptr;
    }
    return builder.root() ? builder.root() : std::make_shared<const YamlNode>();
}

Yaml load_yaml(const Path& file, Diagnostics& diagnostics) {
    std::optional<std::string> bytes;
    try {
        bytes = read_if_present(file, 0, yaml_most_bytes + 1);
        if (!bytes) diagnostics.error({}, "no such file; check the path");
    } catch (const SystemError& failure) {
        diagnostics.error({}, failure.what());
    }
    return bytes ? parse_yaml(*bytes, diagnostics) : nullptr;
}

}  // namespace daisyflow
