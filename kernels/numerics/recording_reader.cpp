#include "kernels/numerics/recording_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace daisyflow::numerics {
namespace {

// The time that a fit takes grows with the square of this; no instruction has over 64.
constexpr std::size_t most_products = 128;

using Words = std::vector<std::string_view>;

Words words_of(std::string_view line) {
    constexpr std::string_view separators = " \t\r,;";
    line = line.substr(0, line.find('#'));
    Words words;
    for (std::size_t at = line.find_first_not_of(separators); at != std::string_view::npos;
         at = line.find_first_not_of(separators, at)) {
        words.push_back(line.substr(at, line.find_first_of(separators, at) - at));
        at += words.back().size();
    }
    return words;
}

class Reader {
public:
    Reader(std::string_view text, const Format& input)
        : text_(text), input_(&input), stored_(&input == &fp64 ? &fp64 : &fp32) {}

    Recording read() {
        Recording recording{{input_, stored_}};
        std::size_t line = 1;
        for (std::size_t at = 0; at < text_.size(); ++line) {
            const std::size_t end = std::min(text_.find('\n', at), text_.size());
            const Words words = words_of(text_.substr(at, end - at));
            at = end + 1;
            if (words.empty()) continue;
            recording.observations.push_back(read_line(words, recording));
            recording.lines.push_back(line);
            recording.shape.length = static_cast<int>(words.size() / 2 - 1);
        }
        if (recording.observations.empty())
            fail(text_.substr(0, 0),
                 "there is no inner product here; write a line 'a1..ak b1..bk c d' for each");
        return recording;
    }

private:
    [[noreturn]] void fail(std::string_view place, const std::string& message) const {
        throw BadRecording(message, place.data() - text_.data(), place.size());
    }

    [[nodiscard]] double number(std::string_view word) const {
        const std::string_view digits =
            word.starts_with("0x") || word.starts_with("0X") ? word.substr(2) : word;
        std::uint64_t bits = 0;
        const bool is_hex =
            std::from_chars(digits.begin(), digits.end(), bits, 16).ptr == digits.end();
        if (is_hex && digits.size() == 2 * stored_->bytes()) return stored_->decode(bits);
        if (is_hex && digits.size() == 2 * fp64.bytes())
            fail(word, "this has 16 hex digits, not 8; if it is binary64, use --input fp64");
        fail(word, fmt::format("this is not {} hex digits; write each number as its binary{} bits, "
                               "as {:x} for 1, or start a comment with #",
                               2 * stored_->bytes(), 8 * stored_->bytes(), stored_->encode(1)));
    }

    void check_count(const Words& words, const Recording& so_far) const {
        const std::size_t expected = 2 * so_far.shape.length + 2;
        if (!so_far.lines.empty() && words.size() != expected) {
            fail(words[std::min(expected, words.size() - 1)],
                 fmt::format("this line has {} numbers and line {} has {}; complete or remove the "
                             "wrong one",
                             words.size(), so_far.lines.front(), expected));
        }
        if (words.size() < 4 || words.size() % 2 != 0) {
            fail(words.back(),
                 fmt::format("this line has {} numbers; write 'a1..ak b1..bk c d', an "
                             "even count of 4 or more",
                             words.size()));
        }
        if (words.size() > 2 * most_products + 2) {
            fail(words.back(), fmt::format("this line has over {} products; record one instruction "
                                           "a line",
                                           most_products));
        }
    }

    [[nodiscard]] Observation read_line(const Words& words, const Recording& so_far) const {
        std::vector<double> values;
        for (const std::string_view word : words) values.push_back(number(word));
        check_count(words, so_far);
        const auto length = static_cast<long>(values.size() / 2 - 1);
        for (long i = 0; i < 2 * length; ++i) {
            if (input_->holds(values[i])) continue;
            fail(words[i], fmt::format("{} is not a number of {}; set --input to the format of a "
                                       "and b, and record them as they were after rounding to it",
                                       values[i], input_->name));
        }
        const auto b = values.begin() + length;
        return {{{values.begin(), b}, {b, b + length}, values[2 * length]}, values.back()};
    }

    std::string_view text_;
    const Format* input_;
    const Format* stored_;
};

// The lines do not name the output format. It is fp16 if several results take all of its bits and
// none takes more.
bool has_fp16_output(const Recording& recording) {
    std::size_t full = 0;
    for (const Observation& seen : recording.observations) {
        if (!fp16.holds(seen.operands.c) || !fp16.holds(seen.d)) return false;
        if (fraction_bits_of(seen.d) == fp16.fraction_bits) ++full;
    }
    return full >= 8 && recording.shape.input->exponent_bits <= fp16.exponent_bits;
}

}  // namespace

Recording read_recording(std::string_view text, const Format& input) {
    Recording recording = Reader(text, input).read();
    if (has_fp16_output(recording)) recording.shape.output = &fp16;
    return recording;
}

}  // namespace daisyflow::numerics
