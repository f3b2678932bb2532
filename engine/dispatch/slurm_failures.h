// Decides what a failed call to Slurm means. It goes by the words of slurm_strerror, which are all
// that Slurm's commands give, and which change less between releases than the numbers do.
#pragma once

#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

struct SlurmFailure {
    enum class Kind {
        none,
        not_sent,   // the controller certainly did not act on the request
        no_answer,  // it may have
        temporary,  // the request is valid, and the cluster is only busy or full
        refused,
    };
    Kind kind = Kind::none;
    std::string error;    // Slurm's sentence
    std::string limit;    // the name of a QOS or association limit
    std::string message;  // for the user, with the words of the site's plugins

    [[nodiscard]] bool is_unanswered() const {
        return kind == Kind::not_sent || kind == Kind::no_answer;
    }
};

inline constexpr const char* unspecified_error = "Unspecified error";
inline constexpr const char* unsuitable_nodes = "Requested node configuration is not available";
inline constexpr const char* unsuitable_partition =
    "Requested partition configuration not available now";

// `details` is whatever else Slurm printed. An unknown error is a refusal, because a site's plugin
// may return any number.
[[nodiscard]] SlurmFailure classify_failure(const std::string& error, Strings details = {});

// Returns the lines that Slurm printed, without labels such as "sbatch: error: ".
[[nodiscard]] Strings slurm_messages_in(std::string_view output);

}  // namespace daisyflow
