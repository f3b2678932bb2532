// Tests that stored results contain no credentials.
#include "worker/secret_redaction.h"

#include "store/json_encoding.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("credentials are removed from every text of a passed result") {
    const std::string token = "k7hush1x9";
    const Metric metric{.key = "a", .reason = token, .note = token};
    const ProfileRow row{.name = token, .object = token, .note = token};
    const Pairs facts{{"container", token}};
    Result result{.status = Status::passed,
                  .reason = token,
                  .metrics = {metric},
                  .circumstances = facts,
                  .warnings = {token},
                  .parts = {{"cuda:0", {metric}, facts, facts, Status::failed, token}},
                  .features = facts,
                  .functions = {row},
                  .gpu_kernels = {row}};
    remember_secrets({{"API_TOKEN", token}});
    remove_secrets(result);
    CHECK(result.warnings == Strings{"$API_TOKEN"});
    CHECK(encode(TaskRecord{.kind = TaskRecord::Kind::result, .result = result}).find("hush") ==
          std::string::npos);
}

}  // namespace daisyflow
