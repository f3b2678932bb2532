// Record files. Each start of a worker appends to its own, one JSON object to a line. A line that
// is cut short is no JSON and has no newline, so a record is whole or ignored.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "store/json_encoding.h"
#include "store/run_directory.h"

namespace daisyflow {

class RecordWriter {
public:
    explicit RecordWriter(const Path& file);
    RecordWriter(const RecordWriter&) = delete;
    RecordWriter& operator=(const RecordWriter&) = delete;
    ~RecordWriter();

    // On disk within about a second. Throws SystemError, also if an earlier record was lost.
    void append(const TaskRecord& record);

private:
    // In a thread of its own, so that a slow disk never holds up the end of a timed repetition.
    void sync_now_and_then();

    std::string name_;
    Descriptor file_;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool dirty_ = false;
    bool closing_ = false;
    int sync_error_ = 0;
    std::thread syncer_;
};

// Reads each byte once, however often it is asked.
class RecordReader {
public:
    // Of the attempts whose names start with `prefix`.
    void read_new(const RunDirectory& directory, RunRecords& records,
                  const std::string& prefix = "");

private:
    std::map<std::string, std::size_t> offsets_;
};

}  // namespace daisyflow
