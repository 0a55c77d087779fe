// RocksDB with the settings that HyperDex gave HyperLevelDB, and otherwise its own defaults.
#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/options_util.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <utility>

#include "../engine.h"
#include "../record.h"

namespace {

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw EngineError(status.ToString());
}

rocksdb::Slice slice(Bytes bytes) { return {bytes.data(), bytes.size()}; }
Bytes bytes(const rocksdb::Slice& slice) { return {slice.data(), slice.size()}; }

rocksdb::Options from_settings(const Settings& settings) {
  rocksdb::BlockBasedTableOptions table;
  if (auto bits = *settings("bloom_bits")) table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(bits, false));
  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.write_buffer_size = *settings("write_buffer");
  options.compression = *settings("compression") ? rocksdb::kSnappyCompression : rocksdb::kNoCompression;
  if (auto files = settings("max_open_files")) options.max_open_files = *files;
  if (auto size = settings("file_size")) options.target_file_size_base = *size;
  if (auto size = settings("level_size")) options.max_bytes_for_level_base = *size;
  if (auto size = settings("compaction_debt")) {
    options.soft_pending_compaction_bytes_limit = *size;
    options.hard_pending_compaction_bytes_limit = *size * 4;  // as in RocksDB's defaults
  }
  return options;
}

// Options come and go between versions, which is the usual reason for a file not to load.
std::string other_version(const std::string& path) {
  const std::string key = "rocksdb_version=", own = rocksdb::GetRocksVersionAsString();
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (word.rfind(key, 0) != 0 || word == key + own) continue;
    return ". The file is from RocksDB " + word.substr(key.size()) + ", and this is " + own +
           ". Remove that option from the file, or measure the file's version of RocksDB";
  }
  return "";
}

// Those of the database and of its default column family, which a file lists first.
rocksdb::Options from_file(const std::string& path) {
  rocksdb::ConfigOptions strict;
  strict.ignore_unsupported_options = false;
  rocksdb::DBOptions database;
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  rocksdb::Status loaded = rocksdb::LoadOptionsFromFile(strict, path, &database, &families);
  if (!loaded.ok()) throw EngineError(loaded.ToString() + other_version(path));
  // These would be the folders of the database that the file came from.
  database.wal_dir = database.db_log_dir = "";
  database.db_paths = families.at(0).options.cf_paths = {};
  database.env = rocksdb::Env::Default();
  // Flushes, compactions and stalls are counted from the log, so it must be whole.
  database.info_log_level = std::min(database.info_log_level, rocksdb::INFO_LEVEL);
  database.max_log_file_size = database.log_file_time_to_roll = 0;
  return {database, families.at(0).options};
}

rocksdb::Options options_of(const Settings& settings) {
  rocksdb::Options options = settings.options_file.empty() ? from_settings(settings) : from_file(settings.options_file);
  auto* table = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  if (auto size = settings("block_cache"); size && table && !table->no_block_cache) {
    table->block_cache = rocksdb::NewLRUCache(*size);  // a file does not hold its size
  }
  options.create_if_missing = true;
  // Periodic statistics would make an idle server look busy.
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  // Otherwise 74 MB reserved for the log and manifest would count as the size of the data.
  options.allow_fallocate = false;
  rocksdb::ConfigOptions strict;
  strict.ignore_unsupported_options = false;
  for (const auto& [name, value] : settings.options) {
    check(rocksdb::GetOptionsFromString(strict, rocksdb::Options(options), name + "=" + value, &options));
  }
  return options;
}

// An option that has parts becomes one for each, named as the parser takes them.
void flatten(const std::string& prefix, const std::string& text, Options& into) {
  std::unordered_map<std::string, std::string> parts;
  check(rocksdb::StringToMap(text, &parts));
  for (const auto& [name, value] : parts) {
    if (value.find('=') == value.npos) {
      into[prefix + name] = value;
    } else {
      flatten(prefix + name + ".", value, into);
    }
  }
}

class RocksDb : public Engine {
 public:
  RocksDb(const std::string& dir, const Settings& settings) {
    write_.sync = *settings("sync");
#if ROCKSDB_MAJOR >= 10
    check(rocksdb::DB::Open(options_of(settings), dir, &db_));
#else
    rocksdb::DB* db;
    check(rocksdb::DB::Open(options_of(settings), dir, &db));
    db_.reset(db);
#endif
  }

  bool get(Bytes key, const Visit& visit) override {
    thread_local std::string buffer;
    rocksdb::PinnableSlice value(&buffer);
    rocksdb::Status status = db_->Get(read_, db_->DefaultColumnFamily(), slice(key), &value);
    count_blocks();
    if (status.IsNotFound()) return false;
    check(status);
    visit(key, bytes(value));
    return true;
  }

  void put(Bytes key, Bytes value) override { check(db_->Put(write_, slice(key), slice(value))); }

  void put_all(Bytes batch) override {
    rocksdb::WriteBatch writes;
    record::each_field(batch, [&](Bytes key, Bytes value) { check(writes.Put(slice(key), slice(value))); });
    check(db_->Write(write_, &writes));
  }

  void erase(Bytes key) override { check(db_->Delete(write_, slice(key))); }

  void scan(Bytes start, size_t count, Direction direction, const Visit& visit) override {
    std::unique_ptr<rocksdb::Iterator> cursor(db_->NewIterator(read_));
    bool forward = direction == Direction::kForward;
    forward || !start.empty() ? cursor->Seek(slice(start)) : cursor->SeekToLast();
    for (; cursor->Valid(); forward ? cursor->Next() : cursor->Prev()) {
      visit(bytes(cursor->key()), bytes(cursor->value()));
      if (--count == 0) break;  // before the step, which could read a block that nobody wants
    }
    count_blocks();
    check(cursor->status());
  }

  std::map<std::string, uint64_t> counters() const override {
    return {{"cache_hits", cache_hits_}, {"cache_misses", cache_misses_}};
  }

  Options options() const override {
    rocksdb::Options open = db_->GetOptions();
    std::string database, family, table;
    check(rocksdb::GetStringFromDBOptions(rocksdb::ConfigOptions(), open, &database));
    check(rocksdb::GetStringFromColumnFamilyOptions(rocksdb::ConfigOptions(), open, &family));
    Options in_force;
    flatten("", database + family, in_force);
    if (open.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>()) {
      check(open.table_factory->GetOptionString(rocksdb::ConfigOptions(), &table));
      flatten("block_based_table_factory.", table, in_force);
    }
    return in_force;
  }

 private:
  // RocksDB counts these for each thread in any case. Its Statistics object would slow every call.
  void count_blocks() {
    rocksdb::PerfContext* counted = rocksdb::get_perf_context();
    if (auto hits = std::exchange(counted->block_cache_hit_count, 0)) cache_hits_ += hits;
    if (auto misses = std::exchange(counted->block_read_count, 0)) cache_misses_ += misses;
  }

  std::atomic<uint64_t> cache_hits_ = 0, cache_misses_ = 0;
  rocksdb::ReadOptions read_;
  rocksdb::WriteOptions write_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace

std::string engine_name_and_version() {
  return "rocksdb " + std::to_string(ROCKSDB_MAJOR) + "." + std::to_string(ROCKSDB_MINOR) + "." +
         std::to_string(ROCKSDB_PATCH);
}

Settings engine_defaults() {
  return {{{"write_buffer", 64 << 20, 64 << 10, int64_t{64} << 30},
           {"block_cache", std::nullopt},
           {"bloom_bits", 10, 0, 64},
           flag("compression", false),
           flag("sync", false),
           {"max_open_files", std::nullopt, 20, 1 << 22},
           {"file_size", std::nullopt, 64 << 10, int64_t{1} << 40},
           {"level_size", std::nullopt, 64 << 10, int64_t{1} << 50},
           {"compaction_debt", std::nullopt, 64 << 10, int64_t{1} << 50}},
          Takes::kOptionsOrFile};
}

std::unique_ptr<Engine> open_engine(const std::string& dir, const Settings& settings) {
  return std::make_unique<RocksDb>(dir, settings);
}
