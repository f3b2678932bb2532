#include "base/exception_message.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

template <typename Action>
std::string message_from(const Action& action) {
    try {
        static_cast<void>(action());
    } catch (const std::exception& error) {
        return message_of(error);
    }
    return "nothing was thrown";
}

}  // namespace

TEST_CASE("the libraries' exceptions get a plain cause and a remedy") {
    const std::string remedy =
        ", so a file that daisyflow stored is damaged or daisyflow has a bug; restore the files if "
        "they were edited, and otherwise report the command";
    const std::string out_of_range = "a number is out of range" + remedy;
    const std::string wrong_kind = "a value is missing or of the wrong kind" + remedy;
    CHECK(message_from([] { return Strings().at(1); }) == out_of_range);
    CHECK(message_from([] { return std::string().substr(1); }) == out_of_range);
    CHECK(message_from([] { return std::map<int, int>().at(1); }) == out_of_range);
    CHECK(message_from([] { return std::stoul("x"); }) == wrong_kind);
    CHECK(message_from([] { return std::optional<int>().value(); }) == wrong_kind);
    CHECK(message_from([] { return nlohmann::json::parse("{"); }) == wrong_kind);
    CHECK(message_from([] { return fmt::format(fmt::runtime("{:d}"), "x"); }) == wrong_kind);
    CHECK(message_from([] { return std::filesystem::file_size("/absent/file"); }) ==
          "cannot use /absent/file: No such file or directory; check the path and its permissions");
    CHECK_HAS(message_of(std::bad_alloc()), "there is not enough memory; ");
    CHECK_HAS(message_of(std::system_error(EAGAIN, std::generic_category())),
              "cannot start a thread; ");
}

TEST_CASE("daisyflow's own errors keep their messages") {
    CHECK(message_of(InputError("wrong")) == "wrong");
    CHECK(message_of(std::system_error(EINVAL, std::generic_category(), "cannot pin")) ==
          "cannot pin: Invalid argument");
}

}  // namespace daisyflow
