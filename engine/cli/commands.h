// The commands, and what the command line can say to them. Each gives the exit status.
#pragma once

#include <string>

#include "base/named_values.h"

namespace daisyflow::cli {

struct Options {
    Strings files;
    std::string run;  // an id or a prefix; empty: the latest
    bool json = false;

    bool detach = false;
    bool cancel_on_exit = false;
    std::string deadline;
    bool failed = false;
    bool local = false;
    bool dry_run = false;
    Strings partitions;
    Strings only;
    std::string event;
    std::string branch;
    bool confirm = false;
    std::string against;

    std::string nodes;  // a hostlist
    std::string reservation;
    std::string workflow;
    std::string wait;
    bool drain = false;
    std::string drain_at_most;

    std::string format = "text";
    std::string output;
    std::string pattern;
    bool discover = false;

    std::string action;
    std::string project;
    bool all = false;

    std::string name;  // of a partition, a processor, a workflow, a file or a first run
    std::string cores;
    std::string clock;
    bool measure = false;

    std::string device;
    std::string recording;
    std::string input;  // a number format
};

int accept(const Options& options);
int cancel(const Options& options);
int changes(const Options& options);
int check(const Options& options);
int compare(const Options& options);
int devices(const Options& options);
int doctor(const Options& options);
int history(const Options& options);
int init(const Options& options);
int kernels(const Options& options);
int list(const Options& options);
int logs(const Options& options);
int metrics(const Options& options);
int numerics(const Options& options);
int partitions(const Options& options);
int peak(const Options& options);
int prune(const Options& options);
int report(const Options& options);
int resume(const Options& options);
int schedule(const Options& options);
int status(const Options& options);
int submit(const Options& options);
int validate(const Options& options);
int wait(const Options& options);

}  // namespace daisyflow::cli
