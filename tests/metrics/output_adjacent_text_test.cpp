// What stands beside a figure is not taken into it.
#include "tests/metrics/output_parsing_table.h"

namespace daisyflow::test {
namespace {

std::string keys(const std::string& regex, const std::string& unit = "") {
    return "regex: '" + regex + "'" + (unit.empty() ? "" : ", unit: " + unit);
}

}  // namespace

TEST_CASE("a label is not added to a time") {
    check_read({{keys(R"(heat-3d\s+([\d.]+) s)", "s"), "heat-3d 0.52 s", "0.52 s"},
                {keys(R"(([\d.]+) s)", "s"), "heat-3d 0.52 s", "0.52 s"},
                {keys(R"(jacobi-2d (\S+))", "s"), "jacobi-2d 12.5 s", "12.5 s"},
                {keys(R"(heat-3d:([\d.]+)s)"), "heat-3d:0.52s", "0.52"},
                {keys(R"(([\d.]+)s)"), "heat-3d:0.52s", "0.52"},
                {keys(R"(heat-(\d))"), "heat-3d 0.52 s", "3"},
                {keys(R"( (\S+))", "s"), "heat-3d 1m2.5s", "62.5 s"},
                {keys(R"(size 64m (\S+))", "ms"), "size 64m 12.5 ms", "0.0125 s"},
                {keys(R"(([\d.]+) ms)", "ms"), "size 64m 12.5 ms", "0.0125 s"},
                {keys(R"((\S+) s elapsed)", "s"), "dx = 100 m, 12.5 s elapsed", "12.5 s"},
                {keys(R"(dx = (\d+) m)"), "dx = 100 m, 12.5 s elapsed", "100"},
                {keys(R"((\S+) seconds)", "s"), "Simulated 5 days, 12.5 seconds", "12.5 s"},
                {keys(R"(([\d.]+) s wall)", "s"), "forecast 24 h, 12.5 s wall", "12.5 s"},
                {keys(R"(([\d.]+) ms)", "ms"), "Iter 10:25.3 ms", "0.0253 s"},
                {keys(R"(([\d.]+)us)"), "Iter 10:25.3us", "25.3"},
                {keys(R"(\d+\D([\d.]+))", "s"), "rank 10:25.3", "25.3 s"}});
}

TEST_CASE("the end of a time is refused, unless the pattern has a place for its start") {
    check_refused({{keys(R"((\d+) s)", "s"), "took 1 min 5 s", "'1 min 5 s' looks like one time"},
                   {keys(R"((\d+) min)", "min"), "took 1 h, 5 min", "looks like one time"},
                   {keys(R"((\d+)s)", "s"), "took 1h 2m 3s", "looks like one time"},
                   {keys(R"((\S+)$)", "s"), "took 2 days, 0:01:02", "looks like one time"}});
    check_read({{keys(R"(\d+ min (\d+) s)", "s"), "took 1 min 5 s", "5 s"},
                {keys(R"(real (\d+)m)"), "real 1m2.5s", "1"},
                {keys(R"(took (\S+))", "s"), "took 1m 2.5s", "62.5 s"},
                {keys(R"(took (\S+))"), "took 1 min 5 s", "65 s"},
                {keys(R"((\d+)s)", "s"), "took 1h:2m:3s", "3723 s"},
                {keys(R"(took (.*))", "s"), "took 5 days, 12 s", "432012 s"},
                {keys(R"(took (.*))", "s"), "took 2 days, 0:01:02", "172862 s"}});
}

TEST_CASE("a letter that the pattern fixes, and the K of a temperature, do not multiply") {
    check_read({{keys(R"(T = ([\d.]+) K)"), "T = 300.15 K", "300.15"},
                {keys(R"(T = ([\d.]+) K)", "kelvin"), "T = 300.15 K", "300.15 kelvin"},
                {keys(R"(= ([\d.]+))", "deg"), "wall = 300.15 K", "300.15 deg"},
                {keys(R"(([\d.]+)K)"), "wall = 300.15K", "300.15"},
                {keys(R"(= ([\d.]+))", "kelvin"), "wall = 300.15K", "300.15 kelvin"},
                {keys(R"(= ([\d.]+))"), "Temperature = 300.15K", "300.15 K"},
                {keys(R"(rate ([\d.]+)M)"), "rate 12.5M cells/s", "12.5"},
                {keys(R"(rate ([\d.]+)G)"), "rate 12.5G", "12.5"},
                {keys(R"(rate ([\d.]+)M)", "Matoms"), "rate 12.5M", "12.5 Matoms"},
                {keys(R"(rate ([\d.]+)M)", "atoms"), "rate 12.5M", "12.5 atoms"},
                {keys(R"(rate ([\d.]+)[KM])"), "rate 12.5K", "12500"},
                {keys(R"(rate ([\d.]+))", "kops/s"), "rate 900 K ops/s", "900 kops/s"}});
    check_refused({{keys(R"(rate ([\d.]+))", "ops/s"), "rate 900 K ops/s", "the unit 'kops/s'"},
                   {keys(R"(rss (\d+))", "MB"), "rss 900 K", "1000 or of 1024"}});
}

TEST_CASE("a minimum and a plural are no units") {
    check_read({{keys(R"(avg (\S+))", "us"), "avg 2.0 min (1.0)", "2e-06 s"},
                {keys(R"(took (\S+))", "s"), "took 2.0 min (120 s)", "120 s"},
                {keys(R"(Socket\S+ (\d+))"), "Socket(s): 2", "2"},
                {keys(R"(: (\S+))", "ms"), "time(s): 12", "12 s"},
                {keys(R"(: (\S+))", "ms"), "solve (s): 12", "12 s"}});
}

TEST_CASE("a comma between fields does not join them") {
    const std::string before_unit = keys(R"(([\d.]+) ms)", "ms");
    check_read({{before_unit, "n,time\n256,125.5 ms", "0.1255 s"},
                {before_unit, "n,time\n128,n/a\n256,12 ms", "0.012 s"},
                {keys(R"(^(\d+))"), "n,time\n256,125.5 ms", "256"},
                {keys(R"(result: \d+\D+([\d.]+))"), "result: 256,125.5", "125.5"},
                {keys(R"(result: (\d+)\W\d+)"), "result: 256,125", "256"},
                {keys(R"(^256.(\S+))"), "256,125.5", "125.5"},
                {keys(R"(cells (\S+))"), "a=1,b=2\ncells 1,234.5", "1234.5"},
                {keys(R"((\d+) cycles)"), "1,234,567 cycles", "1234567"}});
    check_refused(
        {{keys(R"((\d+) ms)", "ms"), "256,12 ms", "'256,12' could be one number or several"},
         {before_unit, "gemm n=256,125.5 ms", "one number or several"},
         {keys(R"((\S+) ms)", "ms"), "n,time\n256,125.5 ms", "found '256,125.5'"}});
}

TEST_CASE("one plain space separates columns, and a narrow one thousands") {
    check_read({{keys(R"(([\d.]+) ms)", "ms"), "threads 8 250.5 ms", "0.2505 s"},
                {keys(R"((\d+) ns)", "ns"), "BM_sort 64 123 ns", "1.23e-07 s"},
                {keys(R"(([\d.]+)$)"), "512 123.4", "123.4"},
                {keys(R"(^(\S+))"), "512 123.4", "512"},
                {keys(R"(iters (\S+))"), "iters 25 100", "25"},
                {keys(R"(^(\d+) \d+ \d+)"), "8 128 256", "8"},
                {keys(R"((\d+) ops)"), "1\u00A0234 ops", "1234"},
                {keys(R"(did (\d+))"), "did 1\u2009234 ops", "1234"}});
}

}  // namespace daisyflow::test
