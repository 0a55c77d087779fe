// LevelDB and its forks, through the part of the API that they have shared since 2013.
#ifdef KVNODE_HYPERLEVELDB
#include <hyperleveldb/cache.h>
#include <hyperleveldb/db.h>
#include <hyperleveldb/filter_policy.h>
#include <hyperleveldb/write_batch.h>
#define KVNODE_NAME "hyperleveldb"
#else
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>
#if __has_include(<leveldb/perf_count.h>)  // only Basho's fork has it
#define KVNODE_NAME "basho-leveldb"
#else
#define KVNODE_NAME "leveldb"
#endif
#endif

#include "../engine.h"
#include "../record.h"

namespace {

void check(const leveldb::Status& status) {
  if (!status.ok()) throw EngineError(status.ToString());
}

leveldb::Slice slice(Bytes bytes) { return {bytes.data(), bytes.size()}; }
Bytes bytes(const leveldb::Slice& slice) { return {slice.data(), slice.size()}; }

// LevelDB has had this option since 1.20. The forks have their files' sizes compiled in.
template <typename Options>
auto file_size_in(Options* options) -> decltype(&options->max_file_size) {
  return &options->max_file_size;
}
[[maybe_unused]] size_t* file_size_in(...) { return nullptr; }

class LevelDb : public Engine {
 public:
  LevelDb(const std::string& dir, const Settings& settings) {
    if (auto size = settings("block_cache")) cache_.reset(leveldb::NewLRUCache(*size));
    if (auto bits = *settings("bloom_bits")) filter_.reset(leveldb::NewBloomFilterPolicy(bits));
    leveldb::Options options;
    options.create_if_missing = true;
    options.write_buffer_size = *settings("write_buffer");
    options.block_cache = cache_.get();
    options.filter_policy = filter_.get();
    options.compression = *settings("compression") ? leveldb::kSnappyCompression : leveldb::kNoCompression;
    options.max_open_files = *settings("max_open_files");
    if (size_t* size = file_size_in(&options)) *size = *settings("file_size");
    write_.sync = *settings("sync");
    read_.verify_checksums = *settings("verify_checksums");
    leveldb::DB* db;
    check(leveldb::DB::Open(options, dir, &db));
    db_.reset(db);
  }

  bool get(Bytes key, const Visit& visit) override {
    thread_local std::string value;
    leveldb::Status status = db_->Get(read_, slice(key), &value);
    if (status.IsNotFound()) return false;
    check(status);
    visit(key, value);
    return true;
  }

  void put(Bytes key, Bytes value) override { check(db_->Put(write_, slice(key), slice(value))); }

  void put_all(Bytes batch) override {
    leveldb::WriteBatch writes;
    record::each_field(batch, [&](Bytes key, Bytes value) { writes.Put(slice(key), slice(value)); });
    check(db_->Write(write_, &writes));
  }

  void erase(Bytes key) override { check(db_->Delete(write_, slice(key))); }

  void scan(Bytes start, size_t count, Direction direction, const Visit& visit) override {
    std::unique_ptr<leveldb::Iterator> cursor(db_->NewIterator(read_));
    bool forward = direction == Direction::kForward;
    forward || !start.empty() ? cursor->Seek(slice(start)) : cursor->SeekToLast();
    for (; cursor->Valid(); forward ? cursor->Next() : cursor->Prev()) {
      visit(bytes(cursor->key()), bytes(cursor->value()));
      if (--count == 0) break;  // before the step, which could read a block that nobody wants
    }
    check(cursor->status());
  }

 private:
  leveldb::ReadOptions read_;
  leveldb::WriteOptions write_;
  std::unique_ptr<leveldb::Cache> cache_;
  std::unique_ptr<const leveldb::FilterPolicy> filter_;
  std::unique_ptr<leveldb::DB> db_;  // last, so that it closes before its cache and filter go
};

}  // namespace

std::string engine_name_and_version() {
  return KVNODE_NAME " " + std::to_string(leveldb::kMajorVersion) + "." + std::to_string(leveldb::kMinorVersion);
}

Settings engine_defaults() {
  leveldb::Options options;
  Settings settings{{{"write_buffer", 64 << 20, 64 << 10, 1 << 30},
                     {"block_cache", std::nullopt},
                     {"bloom_bits", 10, 0, 64},
                     flag("compression", false),
                     flag("sync", false),
                     flag("verify_checksums", leveldb::ReadOptions().verify_checksums),
                     {"max_open_files", options.max_open_files, 74, 50000}}};
  if (size_t* size = file_size_in(&options)) {
    settings.all.push_back({"file_size", *size, 1 << 20, 1 << 30});
  }
  return settings;
}

std::unique_ptr<Engine> open_engine(const std::string& dir, const Settings& settings) {
  return std::make_unique<LevelDb>(dir, settings);
}
