#include "base/text.h"

#include "base/environment_variables.h"
#include "base/spelling_suggestion.h"
#include "process/run_process.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("output is made printable without losing what is valid") {
    CHECK(printable("café\t\xff\x1b[2J\xed\xa0\x80\n") == "café\t\\xff\\x1b[2J\\xed\\xa0\\x80\n");
    CHECK(last_lines("a\r\n\n\x1b[1;31merror\x1b[0m: b\n") == "a\nerror: b");
    CHECK(split(last_lines(std::string(50, '\n') + "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n"), "\n")
              .front() == "2");
    CHECK(shortened("éééééé", 5) == "éé...");
}

TEST_CASE("a quoted word reaches the shell as it is") {
    const std::string text = "it's \"$(touch x)\" `y` \\ \n é";
    CHECK(capture({{"sh", "-c", "printf %s " + shell_quoted(text)}}, 30).output == text);
}

TEST_CASE("a suggestion is the close name or else the list") {
    CHECK(suggestion("flops_db", {"flop_dp", "flops_dp", "flops_sp"}) ==
          "did you mean 'flops_dp'?");
    CHECK(suggestion("Wramup", {"warmup", "with"}) == "did you mean 'warmup'?");
    CHECK(suggestion("banana", {"warmup", "with"}) == "use one of: warmup, with");
}

TEST_CASE("variables are expanded once, and other text is left alone") {
    const Pairs values{{"n", "$m"}, {"m", "2"}, {"empty", ""}};
    const auto expand = [&](const char* text) {
        return expand_variables(text, resolver_for(values));
    };
    CHECK(expand("$n ${m}x $$m $(ls) `a` 5$ $1").text == "$m 2x $m $(ls) `a` 5$ $1");
    CHECK(expand("${empty:-a} ${none:-b} ${m:-c}").text == "a b 2");
    CHECK(expand("x${m:+:$m}${none:+:$none} ${none:-${m}/y}").text == "x:2 2/y");
    CHECK(expand("${none:+$none}").undefined.empty());
    CHECK(expand("$none:$empty").undefined == Strings{"none"});
    for (const char* bad : {"${m", "${}", "${m%x}", "${m:-${}}"})
        CHECK_THROWS_AS(expand(bad), InputError);
}

}  // namespace daisyflow
