#include "yaml/parser.h"

#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

std::string flatten(const YamlNode& node) {
    Strings parts;
    for (const auto& item : node.items) parts.push_back(flatten(*item));
    for (const auto& entry : node.entries)
        parts.push_back(entry.key.text + ":" + flatten(*entry.value));
    if (node.is_list()) return "[" + join(parts, ",") + "]";
    return node.is_map() ? "{" + join(parts, ",") + "}" : node.text;
}

// The tree, or else the errors.
std::string read(const std::string& text) {
    Diagnostics diagnostics("f.yaml");
    const Yaml root = parse_yaml(text, diagnostics);
    return diagnostics.failed() ? join(diagnostics.errors(), "\n") : flatten(*root);
}

std::string widened(const std::u16string& text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += static_cast<char>(big_endian ? unit >> 8U : unit & 0xFFU);
        bytes += static_cast<char>(big_endian ? unit & 0xFFU : unit >> 8U);
    }
    return bytes;
}

}  // namespace

TEST_CASE("scalars keep their spelling") {
    CHECK(read("a: [3.10, 010, no, 1e6, null, ~, 0x1F, 1:30:00, '']") ==
          "{a:[3.10,010,no,1e6,null,~,0x1F,1:30:00,]}");
    CHECK(read("a:\nnull_b: 1\nnull: 2\n") == "{a:,null_b:1,null:2}");
    CHECK(read("a: !!str 5\nb: 'it''s'\nc: \"q\\\"\"") == "{a:5,b:it's,c:q\"}");
}

TEST_CASE("anchors and merges work and own keys win") {
    CHECK(read("a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {x: 0, <<: [*a, *b]}\nd: *b") ==
          "{a:{x:1,y:2},b:{y:3,z:4},c:{y:2,z:4,x:0},d:{y:3,z:4}}");
    CHECK_HAS(read("a: {<<: 5}"), "'<<' merges maps");
}

TEST_CASE("a duplicate key is an error with its place") {
    CHECK(read("é: 1\nb: {é: 2, name: 1, name: 2}\n") ==
          "f.yaml:2:20: 'name' is already set on line 2; remove or rename one\n"
          "    2 | b: {é: 2, name: 1, name: 2}\n"
          "      |                    ^~~~");
}

TEST_CASE("what yaml-cpp lets through is refused") {
    const Pairs slips{
        {"a: \"echo hi\nb: 2\n", "f.yaml:1:4: this quote is n"},
        {"a: 'echo hi\n", "f.yaml:1:4: this quote is n"},
        {"a: \"echo hi\nb: \"x\"\n", "f.yaml:1:4: this quote is not closed on its line"},
        {"a: 1\n---\nb: 2\n", "f.yaml:3:1: a second YAML document"},
        {"a:\n\tb: 1\n", "f.yaml:2:1: YAML is indented with spaces"},
        {"a:\n  b: 1\n\tc: 2\n", "f.yaml:3:1: YAML is indented with spaces"},
        {"a:\n\t- 1\n", "f.yaml:2:1: YAML is indented with spaces"},
        {"a: run ${{ matrix.n }}\n", "f.yaml:1:8: there are no ${{ }} templates"},
        {"a: {b: ${{ matrix.size }}}\n", "so write $size"},
        {"a: |\n  x\n  y ${{ env.N }}\n", "f.yaml:3:5: there are no"},
        {"a: ! grep x y\n", "reads a leading ! as a tag"},
        {"a: \"(\\d+)\"\n", "use single quotes"},
        {"a: echo x: y\n", "quote the value if it holds ': '"},
        {"a: *.txt\n", "no anchor of this name"},
        {"a: caf\xe9\n", "f.yaml: line 1 holds the byte \\xe9"},
        {"a:\n\u00a0\u00a0b: 1\n", "no-break space"},
        {"a:\u00a01\nb: 2\n", "f.yaml:1:3: this is a no-break space"},
        {"```yaml\na: 1\n```\n", "Markdown fence"},
        {",\n", "this cannot start a value"}};
    for (const auto& slip : slips) CHECK_HAS(read(slip.first), slip.second);
}

TEST_CASE("what is harmless is not refused") {
    CHECK(read("---\na: 1\n...\n---\n# nothing\n") == "{a:1}");
    CHECK(read("a: |\n  all:\n  \tcc x\nb:\t2\n") == "{a:all:\n\tcc x\n,b:2}");
    CHECK(read("a: \"one\n  two\"\n") == "{a:one two}");
}

TEST_CASE("line ends read the same, and a file that is not UTF-8 is refused") {
    const std::string expected = read("é: |\n  x\n  y\nb: 2\n");
    CHECK(expected == "{é:x\ny\n,b:2}");
    CHECK(read("\xEF\xBB\xBFé: |\r\n  x\r\n  y\r\nb: 2\r\n") == expected);
    CHECK(read("é: |\r  x\r  y\rb: 2") == expected);
    for (const bool big_endian : {false, true}) {
        CHECK_HAS(read(widened(u"\uFEFFa: 1\n", big_endian)), "save it as UTF-8");
        CHECK_HAS(read(widened(u"a: 1\n", big_endian)), "save it as UTF-8");
    }
}

TEST_CASE("the size limits of a YAML file are enforced") {
    CHECK_HAS(read("a: " + std::string(yaml_most_bytes, 'x')), "limit of 1 MiB");
    CHECK(read(std::string(32, '[') + std::string(32, ']')).size() == 64);
    CHECK_HAS(read(std::string(33, '[') + std::string(33, ']')), "limit of 32 levels");
    CHECK_HAS(read(std::string(500'000, '[')), "limit of 32 levels");
    CHECK_HAS(read("a: &a [1, *a]"), "inside its own anchor");
    CHECK_HAS(read("a: &a {<<: *a}"), "inside its own anchor");
    std::string bomb = "a: &a [x, x, x, x, x, x, x, x, x]\n";
    for (char name = 'b'; name <= 'k'; ++name) {
        const std::string previous{'*', static_cast<char>(name - 1)};
        bomb += std::string{name, ':', ' ', '&', name} + " [" + join(Strings(9, previous), ", ") +
                "]\n";
    }
    CHECK_HAS(read(bomb), "with its aliases written out");
}

}  // namespace daisyflow
