#include "hardware/model_name_matching.h"

#include <algorithm>

#include "base/regex_and_glob.h"
#include "base/text.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {
namespace {

Strings words_of(const std::string& name) {
    return split(lower_case(name), " \t()[],+/_-@");
}

// The words that tell models apart, such as "9554" in "2x AMD EPYC 9554 64-Core".
Strings numbered_words(const std::string& name) {
    static const Pattern numbered(R"(\d)");
    static const Pattern quantity(R"(^(\dx|x\d|[0-9.]+(gb|ghz)|\d+c)$)");
    const Strings words = words_of(name);
    Strings found;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const bool counts_cores = i + 1 < words.size() && words[i + 1].starts_with("core");
        if (numbered.found_in(words[i]) && !quantity.found_in(words[i]) && !counts_cores)
            found.push_back(words[i]);
    }
    return found;
}

// "rtx3060" is in "RTX 3060" and "mi250" in "MI250X", but "a10" is not in "A100".
bool has_word(const std::string& name, const std::string& word) {
    const auto is_it = [&](const std::string& text) {
        return text == word || (text.size() == word.size() + 1 && text.starts_with(word) &&
                                text.back() >= 'a' && text.back() <= 'z');
    };
    std::string before;
    for (const std::string& one : words_of(name)) {
        if (is_it(one) || is_it(before + one)) return true;
        before = one;
    }
    return false;
}

bool has_words(const std::string& name, const Strings& words) {
    return std::ranges::all_of(words, [&](const auto& word) { return has_word(name, word); });
}

const std::string& design_of(const Specification& cpu) {
    return cpu.design.empty() ? cpu.name : cpu.design;
}

}  // namespace

NameMatch compare_cpu(const std::string& stated, const CpuIdentity& found,
                      const Specifications& known) {
    const Specification* wanted = find_specification(stated, known);
    const Specification* actual = specification_of(found, known, stated);
    if (wanted != nullptr && actual != nullptr) {
        if (wanted == actual || wanted->name == actual->design) return NameMatch::same;
        const bool is_named = actual->clock > 0;
        const bool has_design = wanted->clock == 0 || !wanted->design.empty();
        if ((is_named && wanted->clock > 0) ||
            (has_design && design_of(*wanted) != design_of(*actual)))
            return NameMatch::different;
    }
    const Strings numbers = numbered_words(stated);
    if (has_words(found.name, numbers.empty() ? words_of(stated) : numbers)) return NameMatch::same;

    // Only an x86 processor reports its model. A number such as 9004 names a whole series.
    static const Pattern model(R"(\d{3})");
    static const Pattern series(R"(\b\d00\d\b)");
    const bool both_have_models = !found.core.starts_with("0x") && model.found_in(found.name) &&
                                  model.found_in(join(numbers, " ")) && !series.found_in(stated);
    return both_have_models ? NameMatch::different : NameMatch::unknown;
}

std::string kind_of_accelerator(const std::string& stated, const Specifications& known) {
    static const Pattern gpu(
        R"(\b(gpu|tesla|geforce|quadro|radeon|instinct|orin|[rg]tx\d*|(mi|gh|[abhlptv])\d{1,4}[a-z]?)\b)");
    if (!npu_named(stated).empty()) return "npu";
    const Specification* specification = find_specification(stated, known);
    if (specification != nullptr && specification->is_gpu) return "gpu";
    // Other makers number their cards alike, so a bare number must be the first word.
    const Strings words = words_of(stated);
    const bool has_gpu_maker = contains(words, "nvidia") || contains(words, "amd");
    if (words.empty()) return "";
    return gpu.found_in(has_gpu_maker ? join(words, " ") : words.front()) ? "gpu" : "";
}

bool matches_gpu_name(const std::string& stated, const std::string& found,
                      const Specifications& known) {
    const Specification* wanted = find_specification(stated, known);
    if (wanted != nullptr && wanted == find_specification(found, known)) return true;
    // CUDA calls the GPU of every Jetson Orin just that.
    if (has_word(stated, "orin")) return has_word(found, "orin");
    const Strings numbers = numbered_words(stated);
    if (!numbers.empty()) return has_word(found, numbers.front());
    Strings words = words_of(stated);
    std::erase(words, "gpu");
    return has_words(found, words);
}

// The PCI ids do not tell a Hailo-8 from an 8L, or an n150 from an n300.
std::string npu_named(const std::string& stated) {
    static const Pairs families{{"coral|edge.?tpu", "Coral Edge TPU"},
                                {"hailo(.?8|$)", "Hailo-8L"},
                                {"wormhole|n150|n300|^tenstorrent$", "Tenstorrent Wormhole n150"},
                                {"metis|^axelera$", "Axelera Metis"}};
    for (const auto& [pattern, name] : families) {
        if (Pattern(pattern).found_in(lower_case(stated))) return name;
    }
    return "";
}

std::string canonical_architecture(const std::string& name) {
    static const Pairs aliases{{"arm64", "aarch64"}, {"amd64", "x86_64"}, {"x86-64", "x86_64"}};
    const std::string* usual = lookup(aliases, lower_case(name));
    return usual != nullptr ? *usual : lower_case(name);
}

}  // namespace daisyflow
