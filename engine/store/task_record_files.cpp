#include "store/task_record_files.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>

#include "base/error.h"
#include "base/file_streaming.h"
#include "base/text.h"

namespace daisyflow {
namespace {

void apply(TaskRecord record, Attempt& attempt) {
    attempt.batch = record.batch;
    attempt.task = record.task;
    if (record.kind == TaskRecord::Kind::start) {
        attempt.job = record.job;
        attempt.node = record.node;
    }
    if (record.kind == TaskRecord::Kind::begin) attempt.in_progress = record.index;
    if (record.exit) attempt.exit = record.exit;
    if (record.result) {
        attempt.in_progress.reset();
        attempt.results.emplace(record.index, std::move(*record.result));
    }
}

void share_libraries(TaskRecord& record, std::map<std::string, LibraryList>& known_lists) {
    if (!record.result || record.library_list.empty()) return;
    LibraryList& known = known_lists[record.library_list];
    if (known.entries().empty()) known = record.result->libraries;
    record.result->libraries = known;
}

// Moves `offset` past each record that it reads.
void read_records(const Path& file, std::size_t& offset, RunRecords& records,
                  std::map<std::string, LibraryList>& library_lists) {
    const std::string attempt = file.stem();
    const std::string name = file.filename();
    LineReader lines(file, offset);
    while (const auto line = lines.next()) {
        // NFS shows zeros where bytes have yet to arrive; they are read again next time.
        if (line->find('\0') != std::string_view::npos) break;
        try {
            auto record = decode<TaskRecord>(*line, name);
            share_libraries(record, library_lists);
            apply(std::move(record), records.attempts[attempt]);
        } catch (const SystemError&) {
            // A damaged record affects only its own case, which runs again.
        }
        offset += line->size() + 1;
    }
}

}  // namespace

RecordWriter::RecordWriter(const Path& file)
    : name_(file), file_(open_for_append(file)), syncer_([this] { sync_now_and_then(); }) {}

RecordWriter::~RecordWriter() {
    if (syncer_.joinable()) stop_syncing();
}

void RecordWriter::close() {
    stop_syncing();
    throw_if_lost();
    file_.close(name_);
}

void RecordWriter::throw_if_lost() const {
    if (sync_error_ == 0) return;
    errno = sync_error_;
    throw_errno("cannot write " + name_);
}

void RecordWriter::stop_syncing() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    changed_.notify_one();
    syncer_.join();
}

void RecordWriter::append(TaskRecord record) {
    if (record.result && !record.result->libraries.entries().empty()) {
        std::string text;
        for (const auto& [path, version] : record.result->libraries.entries())
            text.append(path).append(1, '\0').append(version).append(1, '\0');
        record.library_list = digest_of(text);
        if (!written_library_lists_.insert(record.library_list).second)
            record.result->libraries = {};
    }
    file_.write_all(encode(record), name_);
    const std::lock_guard lock(mutex_);
    throw_if_lost();
    if (!std::exchange(dirty_, true)) changed_.notify_one();
}

void RecordWriter::sync_now_and_then() {
    std::unique_lock lock(mutex_);
    while (dirty_ || !closing_) {
        changed_.wait(lock, [this] { return dirty_ || closing_; });
        changed_.wait_for(lock, std::chrono::seconds(1), [this] { return closing_; });
        dirty_ = false;
        lock.unlock();
        const int error = ::fdatasync(file_.get()) == 0 || errno == EINVAL ? 0 : errno;
        lock.lock();
        if (error != 0) sync_error_ = error;
    }
}

void RecordReader::read_new(const RunDirectory& directory, RunRecords& records,
                            const std::string& prefix) {
    for (const auto& name : list_directory(directory.records())) {
        if (!name.starts_with(prefix)) continue;
        const auto known = records.attempts.find(Path(name).stem());
        if (known != records.attempts.end() && known->second.exit) continue;
        std::size_t& offset = offsets_[name];
        repeat_while_stale(
            [&] { read_records(directory.records() / name, offset, records, library_lists_); });
    }
}

}  // namespace daisyflow
