// Output as programs print it. A row is the keys of a figure, the output, and what is read.
#include "metrics/output/metric_extractor.h"

#include <algorithm>

#include "base/text.h"
#include "tests/metrics/output_parsing_table.h"

namespace daisyflow {
namespace {

using namespace std::string_literals;
using test::check_read;
using test::check_refused;

const std::string word = R"(regex: 'x (\S+)')";
const std::string rest = R"(regex: 'x (.*)')";
const std::string digits = R"(regex: 'x (\d+)')";
const std::string decimal = R"(regex: 'x ([\d.]+)')";

std::string in(const std::string& unit, const std::string& regex = word) {
    return regex + ", unit: " + unit;
}

}  // namespace

TEST_CASE("a printed unit is converted to the figure's") {
    for (const auto& regex : {word, rest, digits, decimal}) {
        const auto with = [&](const char* unit) { return in(unit, regex); };
        check_read({{with("us"), "x 1.02 ms", "0.00102 s"},
                    {with("us"), "x 1.02ms.", "0.00102 s"},
                    {with("ms"), "x 980 µs", "0.00098 s"},
                    {with("ms"), "x 980 \xb5s", "0.00098 s"},
                    {with("ms"), "x 2 Seconds", "2 s"},
                    {with("s"), "x 3 minutes", "180 s"},
                    {with("s"), "x 1.5 min", "90 s"},
                    {with("ns"), "x 250 ps", "2.5e-10 s"},
                    {with("s"), "x 1m2.5s", "62.5 s"},
                    {with("ms"), "x 1 h 2 min 3 s", "3723 s"},
                    {with("s"), "x 0:01:02", "62 s"},
                    {with("s"), "x 1:02.50", "62.5 s"},
                    {with("s"), "x 1-00:00:02", "86402 s"},
                    {with("MB"), "x 2 GiB", "2147483648 B"},
                    {with("MB"), "x 512 kB", "512000 B"},
                    {with("KiB"), "x 2 kB", "2048 B"},
                    {with("MB/s"), "x 8 Gbits/sec", "1000000000 B/s"},
                    {with("MB/s"), "x 2 GB per second", "2000000000 B/s"},
                    {with("Gbit/s"), "x 8 Gb/s", "1000000000 B/s"},
                    {with("Gbps"), "x 500 Mbps", "0.5 Gbps"},
                    {with("GFLOP/s"), "x 900 MFlops", "900000000 FLOP/s"},
                    {with("ns/op"), "x 1.5 us/op", "1500 ns/op"},
                    {with("ms"), "x 2 s/it", "2 s"},
                    {with("it/s"), "x 4 s/it", "0.25 it/s"},
                    {with("MLUPS"), "x 1.2 GLUPS", "1200 MLUPS"},
                    {with("Mwidgets/s"), "x 900 kwidgets/s", "0.9 Mwidgets/s"},
                    {with("ops/s"), "x 1.2k", "1200 ops/s"},
                    {with("ops/s"), "x 1.2M ops/s", "1200000 ops/s"},
                    {with("1/s"), "x 1.2M/s", "1200000 1/s"},
                    {with("MiB"), "x 2M", "2097152 B"},
                    {with("K"), "x 300K", "300 K"}});
    }
    check_read(
        {{in("s"), "x 1.02 ± 0.03 ms", "0.00102 s"},
         {in("s"), "x 1.02 [ms]", "0.00102 s"},
         {in("ns"), "x 2804    us   251315", "0.002804 s"},
         {in("s", R"(regex: '([\d.]+)s')"), "real\t1m2.500s", "62.5 s"},
         {in("us", R"(regex: ': (\S+)')"), "latency (ms): 2", "0.002 s"},
         {"json: /t, unit: us", R"({"t": "1.02 ms"})", "0.00102 s"},
         {"json: /real_time, unit: ns", R"({"real_time": 2, "time_unit": "ms"})", "0.002 s"}});
}

TEST_CASE("words and columns after a number are no units") {
    for (const char* line : {"x 5 steps", "x 5 min 3 max=9", "x 5 second 7", "x 5 h=3", "x 5 B 64",
                             "x 5 MB/s 300", "x 5 GFLOPS: 20", "x 5 M 64", "x 5   MB", "x 5\tW",
                             "x 5\ns", "x 5 min/avg/max", "x 5 Messages", "x 5 and/or 6"})
        check_read({{in("ms"), line, "0.005 s"}});
    check_read({{in("Mops"), "x 5 done", "5 Mops"},
                {in("tokens/s"), "x 5 Tokens/s", "5 tokens/s"},
                {in("1/s"), "x 5 requests/s", "5 1/s"},
                {word, "x 5 steps", "5"},
                {word, "x 85%", "85"}});
}

TEST_CASE("a unit of another kind, or with two meanings, is refused") {
    check_refused({{in("s"), "x 5 MB/s", "printed in MB/s, which cannot be converted to s"},
                   {in("MB/s"), "x 5 ms", "printed in ms"},
                   {in("MB/s"), "x 5 Gb/s", "bits or bytes"},
                   {in("MB"), "x 5G", "a power of 1000 or of 1024"},
                   {in("MFLOP/s"), "x 5k", "could multiply"},
                   {in("s"), "x 5m", "minutes or milli"},
                   {in("s"), "x 1:02", "hours and minutes, or minutes and seconds"},
                   {digits, "x 0:01:02", "looks like a time"}});
}

TEST_CASE("without a unit the number stays as printed, with the printed unit if that can change") {
    check_read({{word, "x 980 us", "980 us"},
                {word, "x 1.02ms", "1.02 ms"},
                {word, "x 1m2s", "62 s"},
                {word, "x 1.2k", "1200"},
                {word, "x 1.2 million", "1200000"},
                {R"(regex: 'x (\S+) [mu]s')", "x 2 ms", "2 ms"},
                {R"(regex: 'x (\S+) ms')", "x 2 ms", "2"},
                {R"(regex: 'x (\S+) seconds')", "x 2 seconds", "2"},
                {R"(regex: 'x \(ms\): (\S+)')", "x (ms): 2", "2"},
                {R"(regex: 'x (\d+)k')", "x 2k", "2"}});
}

TEST_CASE("a number is read whole, whatever part of it the pattern catches") {
    const Pairs numbers{{"1,234,567", "1234567"},
                        {"1,234.5", "1234.5"},
                        {"1.234,5", "1234.5"},
                        {"1.234.567", "1234567"},
                        {"1'234", "1234"},
                        {"1_000", "1000"},
                        {"1\u202F234", "1234"},
                        {"12.5", "12.5"},
                        {"1.5e-3", "0.0015"},
                        {"1.5D-03", "0.0015"},
                        {"1.E+02", "100"},
                        {"0.150-102", "1.5e-103"},
                        {"125", "125"}};
    for (const auto& [printed, value] : numbers) {
        for (const std::string& regex : {word, digits, decimal})
            check_read({{regex, "x " + printed + " done", value}});
        for (const std::string& regex :
             {R"(regex: '.*(\d+)')"s, R"(regex: '\d+')"s, R"(regex: '([\d.]+) done')"s}) {
            // What stands before the only comma may be another field.
            if (std::ranges::count(printed, ',') == 1)
                check_refused({{regex, "x " + printed + " done",
                                contains(regex, '(') ? "one number or several" : "matches"}});
            else
                check_read({{regex, "x " + printed + " done", value}});
        }
    }
    check_read({{rest, "x 1 234", "1234"},
                {word, "x 3,14", "3.14"},
                {word, "x 1.5-103", "1.5e-103"},
                {in("s", decimal), "x 3,14 s", "3.14 s"},
                {R"(regex: 'x.*(\d+)')", "x = -5", "-5"},
                {R"(regex: 'x\D+(\d+)')", "x = -.5", "-0.5"},
                {R"(regex: '([\d.]+)')", "x \u22120.5", "-0.5"},
                {word, "x \u22120.5", "-0.5"},
                {R"(regex: '([\d,]+) ns')", "bench: 112,957 ns/iter", "112957"},
                {digits, "x 1,234 in 0.5 s", "1234"},
                {word, "x 1,234 in 0,5 s", "1.234"},
                {R"(regex: 'x;(\d+)')", "x;12,5;3", "12.5"},
                {word, "x 1.234", "1.234"}});
}

TEST_CASE("lists, dates, ranges and sentences keep their parts") {
    check_read({{R"(regex: '^(\d+)')", "12,345,7", "12"},
                {R"(regex: '^(\d+),')", "12,345", "12"},
                {R"(regex: '^\d+,(\d+)')", "12,345,678", "345"},
                {R"(regex: '(\d+)$')", "solve,12,345", "345"},
                {R"(regex: '^(\d+)')", "size,time\n12,345", "12"},
                {R"(regex: '^([\d.]+)')", "1.5,2.5", "1.5"},
                {R"(regex: '(\d+)$')", "2026-01-02", "2"},
                {R"(regex: '^(\d+)')", "01.02.2026", "1"},
                {R"(regex: '(\d+)$')", "from 10-20", "20"},
                {R"(regex: '(\d+)$')", "on node-5", "5"},
                {R"(regex: '(\d+)$')", "time .....5", "5"},
                {R"(regex: 'size_(\d+)')", "size_100_200", "100"},
                {R"(regex: 'v(\d+)\.\d+')", "v2.5", "2"},
                {R"(regex: 'at (\d+):')", "at 12:30:45", "12"},
                {R"(regex: 'x (\d+) \d+')", "x 64 128", "64"},
                {R"(regex: '^\d+ (\d+)')", "8 12 345", "12"},
                {digits, "x 64 128 2", "64"},
                {digits, "x 64  128", "64"},
                {digits, "x 64, 128", "64"},
                {decimal, "x 1.5.", "1.5"},
                {in("ms", decimal), "x 0.5-100 ms", "0.0005 s"}});
}

TEST_CASE("a number with two readings, or none, is refused") {
    check_refused({{word, "x 1,234", "a decimal comma or a thousands separator"},
                   {digits, "x 1,234", "a decimal comma or a thousands separator"},
                   {word, "x 1.234 in 0,5 s", "could be a thousands separator"},
                   {digits, "x 3,14", "'3,14' could be one number or several"},
                   {digits, "x 1 234 567", "'1 234 567' could be one number or several"},
                   {R"(regex: '(\d+) ops')", "did 1 234 567 ops", "one number or several"},
                   {R"(regex: 'x (\d+),')", "x 1,234, y 2", "one number or several"},
                   {decimal, "x 1.5-103", "a range or a number with Fortran's exponent"},
                   {digits, "x 0x1F", "hexadecimal"},
                   {digits, "x 1e999", "not a finite number"},
                   {word, "x *****", "does not fit its format"},
                   {word, "x -nan", "found '-nan'"},
                   {rest, "x 1 of 2", "not a finite number"},
                   {decimal + ", match: last", "x 0.5\nx nan\n", "The line is: x nan"},
                   {decimal + ", match: last", "x 0.5\nx ****\n", "does not fit its format"},
                   {digits, "x 1\0002"s, "between the digits"}});
    check_refused(
        {{decimal, "x 0.5\rx nan\n", "found 'nan'"}, {decimal, "x inf\n", "found 'inf'"}});
    check_read({{decimal, "x inf\nx 0.5\nx inf\n", "0.5"},
                {decimal + ", match: last", "x 0.5\n*** x ***\n", "0.5"},
                {R"(regex: '[\d.]+', match: last)", "0.5\nthe inf norm\n*****\n", "0.5"}});
}

TEST_CASE("progress lines, escape codes and stray bytes do not hide or change a figure") {
    const std::string anchored = R"(regex: '^x (\d+)$')";
    check_read({{anchored + ", match: last", "x 10\rx 20\rx 30\n", "30"},
                {anchored + ", match: first", "x 10\rx 20\rx 30\n", "10"},
                {anchored, "\rx 10\rx 20\r\x1b[Kx 30\r\r\n", "30"},
                {anchored, "x 10\x1b[2K\x1b[1Gx 20\rdone\n", "20"},
                {anchored, "x 10\b\b20\b\b\n", "20"},
                {anchored, "x 10\x1b[2D20", "20"},
                {anchored, "\x1b]0;x 1\a\x1b[1;32mx \x1b[38;5;9m42\x1b(B\x1b[m\n", "42"},
                {R"(regex: '\d+')", "\x1b[32m42\x1b[0m", "42"},
                {anchored, "\uFEFFx 42\0\0\r\n"s, "42"},
                {R"(regex: 'x.*= (\d+)')", "x \xff\xc3 = 42\xe2", "42"}});
    check_refused({{anchored, "x 10\r\nx 20\r\n", "matches 2 times in the output"},
                   {anchored, "x 10\rx 20\nx 30\n", "matches 2 times in the output"},
                   {digits, "x 1\rx 2 x 3\n", "matches 2 times in the output"}});
}

TEST_CASE("JSON may hold what is no number, except in the wanted field") {
    const std::string last = "json: /t, match: last";
    check_read(
        {{last, R"({"a": NaN, "b": [-Infinity, -nan, inf, 1e999], "t": 2.5})", "2.5"},
         {last, "\uFEFF{\r\n \"a\": \"}\\\"\",\r\n \"t\": 2\r\n}", "2"},
         {last, "{\"t\": 1}\nlog\n  {\n    \"t\": 2,\n    \"u\": [\n{\"t\": 3}]\n  }\n", "2"},
         {last, R"({"t": 1}{"t": 2})", "2"},
         {last, "{\"t\": 1\n{\"t\": 2}\n", "2"},
         {"json: /t", "config: {\n \"a\": [\n  {\"t\": 1}\n ]\n}\n{\"t\": 2}", "2"},
         {"json: /0", "[1] started\n[\n  7\n]\n", "7"}});
    check_refused({{last, "{\"t\": 1}\n{\"t\": NaN}\n", "found 'NaN', which is not a finite"},
                   {last, "{\"t\": 1}\n{\n  \"t\": -nan\n}\n", "found '-nan'"},
                   {last, "{\"t\": 1}\n{\"t\": 2", "not valid JSON"},
                   {last, "{\"t\": 1}\n{\"step\": 2, \"", "not valid JSON"},
                   {last, "{\"t\": 1}\n{\n\"t\": 2,\nwarning\n}\n", "not valid JSON"}});
}

TEST_CASE("a long line is quoted without cutting a word") {
    const std::string line = std::string(200, 'a') + " an ERROR here " + std::string(200, 'b');
    CHECK(quote_line(line, std::string_view(line).substr(204, 5)) == "... an ERROR here ...");
}

}  // namespace daisyflow
