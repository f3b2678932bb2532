#include "dispatch/slurm_failures.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.h"
#include "dispatch/slurm_limit_reasons.h"

namespace daisyflow {
namespace {

bool has_any_of(const std::string& error, std::initializer_list<std::string_view> sentences) {
    return std::ranges::any_of(sentences, [&](std::string_view sentence) {
        return error.find(sentence) != std::string::npos;
    });
}

bool was_not_sent(const std::string& error) {
    return has_any_of(error, {"Communication connection failure", "(connect failure)",
                              "in standby mode", "Rate limit exceeded", "Connection refused"});
}

bool was_not_answered(const std::string& error) {
    for (const int code :
         {0, EINTR, EIO, EBADF, ENOMEM, EMFILE, EPIPE, ENETDOWN, ENETUNREACH, ECONNABORTED,
          ECONNRESET, ENOTCONN, ETIMEDOUT, EHOSTDOWN, EHOSTUNREACH, EINPROGRESS}) {
        if (error.ends_with(std::strerror(code))) return true;
    }
    return has_any_of(error, {"No error",
                              "Unable to contact slurm controller",
                              "Unexpected message received",
                              "Unexpected missing socket",
                              "Message send failure",
                              "Message receive failure",
                              "Communication shutdown failure",
                              "Incompatible versions",
                              "Insane message length",
                              "Plugin initialization failed",
                              "Can't find an address",
                              "Received zero length message",
                              "Received message length",
                              "Failed to send entire message",
                              "Header lengths are longer",
                              "Zero Bytes were transmitted",
                              "timed out",
                              "uthentication",
                              "Cannot unpack credential",
                              "TLS missing",
                              "file descriptor",
                              "would block",
                              "Connection rejected",
                              "Connection forced closed"});
}

// libslurm prints these when it cannot send a request or read the reply.
bool is_protocol_trouble(const std::string& line) {
    return has_any_of(
        line, {"slurm_unpack_received_msg", "slurm_receive_msg", "slurm_send_node_msg", "auth_g_",
               "Invalid Protocol Version", "Munge encode", "Munge decode"});
}

// The last is sbatch's own sentence for the others.
bool is_full_queue(const std::string& error) {
    return has_any_of(error, {std::strerror(EAGAIN), "MaxJobCount limit reached",
                              "Unable to create job record", "sleeping and retrying"});
}

bool is_busy_cluster(const std::string& error) {
    return has_any_of(
        error, {"Requested nodes are busy", "Required ports are in use", "reservation is in use",
                "due to maintenance reservation", "Required node not available",
                "Job is in held state", "QOS usage threshold", "System submissions disabled",
                "Licenses currently unavailable", "Job creation temporarily disabled"});
}

// Such as QOSMaxSubmitJobPerUserLimit.
bool is_name_of_limit(const std::string& line) {
    return !contains(line, ' ') &&
           (line.starts_with("QOS") || line.starts_with("Assoc") || line.starts_with("Max"));
}

// Slurm names the limit that a job exceeds. With words but no name, a plugin chose this error.
SlurmFailure exceeded_limit(const std::string& error, Strings details) {
    using Kind = SlurmFailure::Kind;
    if (details.empty()) return {Kind::temporary, error, "", error};
    const auto named = std::ranges::find_if(details, is_name_of_limit);
    if (named == details.end()) return {Kind::refused, error, "", join(details, " ")};
    const std::string limit = *named;
    const std::string remedy = permanent_limit_message(limit);
    if (!remedy.empty()) *named = remedy;
    return {remedy.empty() ? Kind::temporary : Kind::refused, error, limit, join(details, " ")};
}

}  // namespace

SlurmFailure classify_failure(const std::string& error, Strings details) {
    using Kind = SlurmFailure::Kind;
    if (has_any_of(error, {"violates accounting/QOS policy"}))
        return exceeded_limit(error, std::move(details));
    const std::string words = join(details, " ");
    const auto failure = [&](Kind kind, const std::string& headline) {
        return SlurmFailure{kind, error, "", words.empty() ? headline : headline + ": " + words};
    };
    if (was_not_sent(error)) return failure(Kind::not_sent, error);
    if (was_not_answered(error)) return failure(Kind::no_answer, error);
    if (is_full_queue(error)) return failure(Kind::temporary, "the queue is full (MaxJobCount)");
    if (is_busy_cluster(error)) return failure(Kind::temporary, error);
    // This is slurm.ERROR of a Lua plugin, but also what a reply of another release gives.
    if (error == unspecified_error) {
        return std::ranges::any_of(details, is_protocol_trouble)
                   ? failure(Kind::no_answer, error)
                   : failure(Kind::refused, "the site's rules refuse it");
    }
    return failure(Kind::refused, error);
}

Strings slurm_messages_in(std::string_view output) {
    constexpr std::string_view label = "error: ";
    Strings messages;
    for (const std::string& line : split(output, "\r\n")) {
        std::string_view text = line;
        const auto colon = text.find(": ");
        const bool has_name = colon != std::string_view::npos && text.find(' ') == colon + 1;
        if (has_name && (text.starts_with("sbatch") || text.substr(colon + 2).starts_with(label)))
            text.remove_prefix(colon + 2);
        if (text.starts_with(label)) text.remove_prefix(label.size());
        if (!trim(text).empty()) messages.push_back(printable(trim(text)));
    }
    return messages;
}

}  // namespace daisyflow
