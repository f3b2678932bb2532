#include "base/credential_redactor.h"

#include "base/credential_detection.h"
#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

std::string found_in(const std::string& name, const std::string& value) {
    return join(credentials_in(name, value), " ");
}

}  // namespace

TEST_CASE("credentials are found by their names, and inside URLs and settings") {
    for (const char* name : {"HF_TOKEN", "SLURM_JWT", "DB_PASS", "MYSQL_PWD", "PGPASSWORD",
                             "AWS_SECRET_ACCESS_KEY", "GITHUB_PAT", "REGISTRY_AUTH", "apiKey"})
        CHECK(found_in(name, "made-up-42") == "made-up-42");
    CHECK(found_in("PASSWORD", "123456") == "123456");
    CHECK(found_in("CHAT_WEBHOOK", "https://chat.example/api/hooks/T01/x9y8z7") == "T01/x9y8z7");
    CHECK(found_in("https_proxy", "http://ann:made%40up@proxy.example:3128") == "made%40up");
    CHECK(found_in("DSN", "https://0123456789abcdef@errors.example/1") == "0123456789abcdef");
    CHECK(found_in("DB", "host=db password='made-up' port=1") == "made-up");
    CHECK(found_in("DATA", "https://store.example/a?v=1&token=made-up") == "made-up");
}

TEST_CASE("ordinary settings with names like those of credentials are not redacted") {
    const Pairs settings{{"TOKENIZERS_PARALLELISM", "disabled"},
                         {"TOKENIZER", "llama-3-8b"},
                         {"MAX_TOKENS", "100000"},
                         {"SSL_KEY_FILE", "certs/server.pem"},
                         {"GOOGLE_APPLICATION_CREDENTIALS", "/dev/null"},
                         {"SSH_AUTH_SOCK", "/tmp/ssh-1/agent.2"},
                         {"GIT_AUTHOR_NAME", "Ann Example"},
                         {"PWD", "/no/such/folder"},
                         {"PASS", "backward"},
                         {"PASS_COUNT", "100000"},
                         {"sort_key", "ascending"},
                         {"CACHE_KEY", "linux-0123456789abcdef"},
                         {"REMOTE", "ssh://git@example.org/a"}};
    for (const auto& setting : settings) CHECK(found_in(setting.first, setting.second) == "");
}

TEST_CASE("a credential is redacted even if it is truncated, wrapped or escaped") {
    const Redactor redactor({{"A_TOKEN", "q7Zk/2mP+x9Lw4Rt8/vB3nY6"},
                             {"A_KEY", "first8line1\nsecond9line2"},
                             {"PASSWORD", "a$b&c!d9"}});
    for (const char* printed :
         {"q7Zk/2mP+x9Lw4Rt8/vB3nY6", "q7Zk/2mP+x9L", "Lw4Rt8/vB3nY6", "q7Zk/2mP+x9Lw4Rt8/vB3\nnY6",
          R"(q7Zk\/2mP\u002bx9Lw4Rt8\/vB3nY6)", "q7Zk%2F2mP%2Bx9Lw4Rt8%2FvB3nY6",
          "q7zk/2mp+x9lw4rt8/vb3ny6", "q7Zk/\033[31m2mP\033[0m+x9Lw4Rt8/vB3nY6"})
        CHECK(redactor.redact(std::string("<") + printed + ">") == "<$A_TOKEN>");
    CHECK(redactor.redact("found 'q7Zk/...'") == "found '$A_TOKEN...'");
    CHECK(redactor.redact(R"(+ k=$'first8line1\nsecond9line2')") == "+ k=$'$A_KEY'");
    CHECK(redactor.redact("> second9line2") == "> $A_KEY");
    CHECK(redactor.redact(R"(-p a\$b\&c\!d9, a$b&amp;c!d9)") == "-p $PASSWORD, $PASSWORD");
}

TEST_CASE("ordinary text is kept, and passwords that no variable holds are redacted") {
    const Redactor redactor(Environment{{"A_TOKEN", "x1-benchmark-00000000-k9"}});
    const std::string ordinary = "benchmark took 0.00000000 s, 5% of ssh://git@example.org:22/a...";
    CHECK(redactor.redact(ordinary) == ordinary);
    CHECK(redactor.redact("ftp://ann:pw@host/ Authorization: Basic YW5uOnB3\n") ==
          "ftp://ann:***@host/ Authorization: Basic ***\n");
    CHECK(
        redactor.redact("authorization: token madeup12 + GH_TOKEN='madeup34' max_tokens=100000") ==
        "authorization: token *** + GH_TOKEN='***' max_tokens=100000");
    CHECK(redactor.redact("+ login ghp_" + std::string(36, 'a')) == "+ login ***");
}

}  // namespace daisyflow
