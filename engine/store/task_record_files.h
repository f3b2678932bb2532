// Writes and reads record files. Each start of a worker appends to its own file, one JSON object
// per line. A truncated line has no newline, so a record is either complete or ignored.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <map>
#include <mutex>
#include <set>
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

    // Syncs within about a second. Throws SystemError, also if an earlier record was lost.
    void append(TaskRecord record);

    // Syncs the last records. Throws SystemError if any record was lost.
    void close();

private:
    void stop_syncing();
    void throw_if_lost() const;

    // Runs in its own thread, so that a slow disk never delays the end of a timed repetition.
    void sync_now_and_then();

    std::string name_;
    Descriptor file_;
    std::set<std::string> written_library_lists_;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool dirty_ = false;
    bool closing_ = false;
    int sync_error_ = 0;
    std::thread syncer_;
};

// Remembers its offset in each file, so that each byte is read only once.
class RecordReader {
public:
    // Reads the new records of the attempts whose names start with `prefix`.
    void read_new(const RunDirectory& directory, RunRecords& records,
                  const std::string& prefix = "");

private:
    std::map<std::string, std::size_t> offsets_;
    std::map<std::string, LibraryList> library_lists_;  // by digest
};

}  // namespace daisyflow
