// LMDB as HyperDex used it: the unnamed database, and one transaction per write.
#include <lmdb.h>

#include "../engine.h"
#include "../record.h"

namespace {

void check(int code) {
  if (code != MDB_SUCCESS) throw EngineError(mdb_strerror(code));
}

bool found(int code) {
  if (code != MDB_NOTFOUND) check(code);
  return code != MDB_NOTFOUND;
}

MDB_val val(Bytes bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }
Bytes bytes(MDB_val val) { return {static_cast<const char*>(val.mv_data), val.mv_size}; }

// Ends its transaction with the given function: abort frees it, reset keeps it for renewal.
using Transaction = std::unique_ptr<MDB_txn, void (*)(MDB_txn*)>;

class Lmdb : public Engine {
 public:
  Lmdb(const std::string& dir, const Settings& settings) {
    MDB_env* env;
    check(mdb_env_create(&env));
    env_.reset(env);
    check(mdb_env_set_mapsize(env, *settings("map_size")));
    check(mdb_env_set_maxreaders(env, kMaxConnections + 16));  // with room for mdb_stat and the like
    unsigned flags = MDB_NOTLS;
    if (!*settings("sync")) flags |= MDB_NOSYNC;
    if (*settings("writemap")) flags |= MDB_WRITEMAP;
    if (!*settings("readahead")) flags |= MDB_NORDAHEAD;
    check(mdb_env_open(env, dir.c_str(), flags, 0644));
    check(mdb_dbi_open(begin(MDB_RDONLY).get(), nullptr, 0, &dbi_));
  }

  bool get(Bytes key, const Visit& visit) override {
    Transaction reader = snapshot();
    MDB_val name = val(key), value;
    if (!found(mdb_get(reader.get(), dbi_, &name, &value))) return false;
    visit(key, bytes(value));
    return true;
  }

  void put(Bytes key, Bytes value) override {
    Transaction writer = begin(0);
    put_in(writer, key, value);
    check(mdb_txn_commit(writer.release()));
  }

  void put_all(Bytes batch) override {
    Transaction writer = begin(0);
    record::each_field(batch, [&](Bytes key, Bytes value) { put_in(writer, key, value); });
    check(mdb_txn_commit(writer.release()));
  }

  void erase(Bytes key) override {
    Transaction writer = begin(0);
    MDB_val name = val(key);
    if (found(mdb_del(writer.get(), dbi_, &name, nullptr))) check(mdb_txn_commit(writer.release()));
  }

  void scan(Bytes start, size_t count, Direction direction, const Visit& visit) override {
    Transaction reader = snapshot();
    MDB_cursor* cursor;
    check(mdb_cursor_open(reader.get(), dbi_, &cursor));
    std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> owner(cursor, mdb_cursor_close);
    MDB_val key = val(start), value;
    // From nowhere, these go to the near end.
    MDB_cursor_op onward = direction == Direction::kForward ? MDB_NEXT : MDB_PREV;
    MDB_cursor_op step = start.empty() ? onward : MDB_SET_RANGE;
    for (; count-- && found(mdb_cursor_get(cursor, &key, &value, step)); step = onward) {
      visit(bytes(key), bytes(value));
    }
  }

 private:
  void put_in(Transaction& writer, Bytes key, Bytes value) {
    MDB_val name = val(key), data = val(value);
    check(mdb_put(writer.get(), dbi_, &name, &data, 0));
  }

  Transaction begin(unsigned flags) {
    MDB_txn* transaction;
    check(mdb_txn_begin(env_.get(), nullptr, flags, &transaction));
    return {transaction, mdb_txn_abort};
  }

  // Each thread keeps its reader slot, because taking one needs a lock shared by all readers.
  Transaction snapshot() {
    thread_local Transaction reader(nullptr, mdb_txn_abort);
    if (reader) {
      check(mdb_txn_renew(reader.get()));
    } else {
      reader = begin(MDB_RDONLY);
    }
    return {reader.get(), mdb_txn_reset};
  }

  std::unique_ptr<MDB_env, void (*)(MDB_env*)> env_{nullptr, mdb_env_close};
  MDB_dbi dbi_ = 0;
};

}  // namespace

std::string engine_name_and_version() {
  int major, minor, patch;
  mdb_version(&major, &minor, &patch);
  return "lmdb " + std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

Settings engine_defaults() {
  return {{{"map_size", 100 << 20, 64 << 10}, flag("sync", false), flag("writemap", true), flag("readahead", true)}};
}

std::unique_ptr<Engine> open_engine(const std::string& dir, const Settings& settings) {
  return std::make_unique<Lmdb>(dir, settings);
}
