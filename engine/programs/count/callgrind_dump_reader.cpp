#include "programs/count/callgrind_dump_reader.h"

#include <cstdlib>
#include <fstream>

#include "base/text.h"

namespace daisyflow {
namespace {

std::uint64_t hexadecimal_after(const std::string& line, std::string_view label) {
    return std::strtoull(line.c_str() + line.find(label) + label.size(), nullptr, 16);
}

class Reader {
public:
    void read_log(const Path& file) {
        std::ifstream lines(file);
        std::string object;
        bool starts_a_program = false;
        for (std::string line; std::getline(lines, line);) {
            const auto rest_after = [&](std::string_view label) {
                const auto at = line.find(label);
                return at == std::string::npos ? "" : line.substr(at + label.size());
            };
            if (std::string name = rest_after("Reading syms from "); !name.empty())
                object = std::move(name);
            if (!rest_after("   svma 0x").empty() && !rest_after("avma ").empty())
                dumps_.load_offsets.emplace(
                    object, hexadecimal_after(line, "avma ") - hexadecimal_after(line, "svma "));
            starts_a_program = starts_a_program || object.find("/callgrind-") != std::string::npos;
            for (const char* label :
                 {"unhandled instruction bytes: ", "unhandled instruction 0x"}) {
                if (!rest_after(label).empty()) dumps_.unknown_instruction = rest_after(label);
            }
            dumps_.died_of_unknown_instruction = dumps_.died_of_unknown_instruction ||
                                                 !rest_after("default action of signal 4 ").empty();
        }
        programs_started_ += starts_a_program ? 1 : 0;
        seen_[split(file.filename().string(), ".").at(1)] += starts_a_program ? 1 : 0;
    }

    void read_dump(const Path& file) {
        std::ifstream lines(file);
        std::map<std::string, std::string> objects;  // by the number that stands for the name
        std::string pid;
        bool is_last = false;
        bool is_a_call = false;
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with("0x")) {
                // After `calls=` comes what the callee cost, which its own lines hold too.
                if (!std::exchange(is_a_call, false)) add_costs(line);
            } else if (line.starts_with("calls=")) {
                is_a_call = true;
            } else if (line.starts_with("ob=") || line.starts_with("cob=")) {
                const auto start = line.find('(');
                const auto end = line.find(')');
                std::string& name = objects[line.substr(start, end - start)];
                if (end + 2 < line.size()) name = line.substr(end + 2);
                if (line[0] == 'o') current_ = &dumps_.executions[name];
            } else if (line.starts_with("events:")) {
                events_ = split(line.substr(line.find(':') + 1), " ");
            } else if (line.starts_with("pid: ")) {
                pid = line.substr(line.find(' ') + 1);
            } else if (line.starts_with("totals:") && is_last) {
                finished_.insert(pid);
            }
            execs_[pid] += line.starts_with("desc: Trigger: --dump-before=exec") ? 1 : 0;
            is_last = is_last || line == "desc: Trigger: Program termination";
            counts_from_start_ += line.starts_with("desc: Timerange: Basic block 0 ") ? 1 : 0;
        }
    }

    CallgrindDumps finish() && {
        dumps_.lost_track = counts_from_start_ > programs_started_;
        for (const auto& [pid, programs] : seen_) {
            dumps_.unfinished += finished_.contains(pid) ? 0 : 1;
            dumps_.lost_track = dumps_.lost_track || programs - execs_[pid] > 1;
        }
        return std::move(dumps_);
    }

private:
    void add_costs(const std::string& line) {
        static const Strings traffic{"ILmr", "DLmr", "DLmw", "ILdmr", "DLdmr", "DLdmw"};
        char* cursor = nullptr;
        const std::uint64_t address = std::strtoull(line.c_str(), &cursor, 16);
        for (const auto& event : events_) {
            const auto cost = static_cast<double>(std::strtoull(cursor, &cursor, 10));
            if (event == "Ir" && current_ != nullptr) (*current_)[address] += cost;
            if (cost > 0 && contains(traffic, event)) dumps_.lines_moved += cost;
        }
    }

    CallgrindDumps dumps_;
    std::unordered_map<std::uint64_t, double>* current_ = nullptr;
    Strings events_;
    std::map<std::string, int> seen_;  // by process: the programs that it ran
    std::map<std::string, int> execs_;
    std::set<std::string> finished_;
    std::size_t programs_started_ = 0;
    std::size_t counts_from_start_ = 0;
};

}  // namespace

CallgrindDumps read_dumps(const Path& folder) {
    Reader reader;
    for (const auto& name : list_directory(folder)) {
        if (name.starts_with("log.")) reader.read_log(folder / name);
        if (name.starts_with("dump.")) reader.read_dump(folder / name);
    }
    return std::move(reader).finish();
}

}  // namespace daisyflow
