// Random workflows, compared with a plain count of what they must expand to.
#include <fmt/core.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <set>

#include "tests/support/workflows.h"

namespace daisyflow {
namespace {

using Point = std::vector<int>;

// Values that YAML, a shell or a case's id might trip over.
const Strings values{"3.10", "010", "no", "a b", "$(x)", "é/\"", "1e6", "null"};

int pick(int least, int most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

std::vector<Point> all_points(const Point& sizes) {
    std::vector<Point> points{{}};
    for (const int size : sizes) {
        std::vector<Point> longer;
        for (const Point& point : points) {
            for (int i = 0; i < size; ++i) longer.emplace_back(point).push_back(i);
        }
        points = longer;
    }
    return points;
}

struct Sample {
    std::string matrix;
    std::vector<Pairs> expected;
};

Sample random_matrix() {
    Point sizes(static_cast<std::size_t>(pick(1, 4)));
    Sample sample;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        sizes[axis] = pick(1, axis == 0 ? 8 : 3);
        sample.matrix += fmt::format("p{}: ['{}'], ", axis,
                                     join({values.begin(), values.begin() + sizes[axis]}, "', '"));
    }
    std::vector<Point> points = all_points(sizes);
    sample.matrix += "exclude: [";
    for (int left = pick(0, 3); left > 0; --left) {
        const int first = pick(0, sizes.front() - 1);
        const int last = sizes.size() > 1 ? pick(-1, sizes.back() - 1) : -1;
        sample.matrix += fmt::format(
            "{{p0: '{}'{}}}, ", values.at(first),
            last < 0 ? "" : fmt::format(", p{}: '{}'", sizes.size() - 1, values.at(last)));
        std::erase_if(points, [&](const Point& point) {
            return point.front() == first && (last < 0 || point.back() == last);
        });
    }
    sample.matrix += "]";
    for (const Point& point : points) {
        Pairs& row = sample.expected.emplace_back();
        for (const int index : point)
            row.emplace_back(fmt::format("p{}", row.size()), values.at(index));
    }
    return sample;
}

std::vector<Pairs> parameters_of(const Plan& plan) {
    std::vector<Pairs> rows;
    for (const Case& one : plan.cases) rows.push_back(one.parameters);
    return rows;
}

bool holds(void (*property)()) {
    ::setenv("RC_PARAMS", "seed=20261225 max_success=200", 0);
    return rc::check(property);
}

}  // namespace

TEST_CASE("property: a matrix gives its product less what is excluded in order") {
    CHECK(holds([] {
        const Sample sample = random_matrix();
        const auto expanded = test::expand_benchmark("command: x, matrix: {" + sample.matrix + "}");
        RC_ASSERT(expanded.errors.empty() == !sample.expected.empty());
        RC_ASSERT(parameters_of(expanded.plan) == sample.expected);
    }));
}

TEST_CASE("property: an include without axes extends every case and a new value adds one") {
    CHECK(holds([] {
        Sample sample = random_matrix();
        RC_PRE(!sample.expected.empty());
        for (Pairs& row : sample.expected) row.emplace_back("extra", "1");
        sample.expected.push_back({{"p0", "fresh"}});
        const auto expanded = test::expand_benchmark("command: x, matrix: {" + sample.matrix +
                                                     ", include: [{p0: fresh}, {extra: 1}]}");
        RC_ASSERT(parameters_of(expanded.plan) == sample.expected);
    }));
}

TEST_CASE("property: builds and partitions and variants multiply and ids stay distinct") {
    CHECK(holds([] {
        const Sample sample = random_matrix();
        RC_PRE(!sample.expected.empty());
        const auto builds = static_cast<std::size_t>(pick(1, 3));
        const Strings partitions(values.begin(), values.begin() + pick(1, 3));
        const Plan plan =
            test::expand_text(
                fmt::format("parameters: {{partitions: ['{}'], matrix: {{cc: 1..{}}}}}\n"
                            "steps: {{build: make, run: {{b: {{command: x, matrix: {{{}}}, "
                            "variants: {{u: {{}}, v: {{}}}}}}}}}}",
                            join(partitions, "', '"), builds, sample.matrix))
                .plan;
        RC_ASSERT(plan.builds.size() == builds * partitions.size());
        RC_ASSERT(plan.cases.size() == 2 * plan.builds.size() * sample.expected.size());
        std::set<std::string> ids;
        for (const Case& one : plan.cases) {
            const Build& build = plan.builds.at(one.build.value());
            RC_ASSERT(ids.insert(one.id).second);
            RC_ASSERT(build.parameters.at(0) == one.parameters.at(0));
            RC_ASSERT(plan.target_of(build.shape).name == plan.target_of(one.shape).name);
        }
    }));
}

}  // namespace daisyflow
