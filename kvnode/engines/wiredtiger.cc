// WiredTiger as one row-store table, with its log on, a session for each thread and a transaction per write.
#include <wiredtiger.h>

#include <utility>

#include "../engine.h"
#include "../record.h"

namespace {

constexpr const char* kTable = "table:records";
const std::string kOfTheTable = "table.";

// An error code says little, so the message that went with it is kept.
thread_local std::string last_message;

int keep_message(WT_EVENT_HANDLER*, WT_SESSION*, int, const char* message) {
  last_message = message;
  return 0;
}

void check(int code) {
  if (code) throw EngineError(last_message.empty() ? wiredtiger_strerror(code) : std::exchange(last_message, ""));
}

bool found(int code) {
  if (code != WT_NOTFOUND) check(code);
  return code != WT_NOTFOUND;
}

WT_ITEM item(Bytes bytes) {
  WT_ITEM made{};
  made.data = bytes.data();
  made.size = bytes.size();
  return made;
}

Bytes bytes(const WT_ITEM& item) { return {static_cast<const char*>(item.data), item.size}; }

struct Session {
  explicit Session(WT_CONNECTION* connection) { check(connection->open_session(connection, nullptr, nullptr, &handle)); }
  ~Session() { handle->close(handle, nullptr); }

  WT_CURSOR* open(const char* uri) {
    WT_CURSOR* cursor;
    check(handle->open_cursor(handle, uri, nullptr, nullptr, &cursor));
    return cursor;
  }

  WT_SESSION* handle;
};

// It is reset when it goes, since a cursor that stays on a record pins its page and its snapshot.
using Cursor = std::unique_ptr<WT_CURSOR, void (*)(WT_CURSOR*)>;

class WiredTiger : public Engine {
 public:
  WiredTiger(const std::string& dir, const Settings& settings) {
    // Small log files, so that the space that it holds is data. A commit reaches the kernel, as LevelDB's does.
    std::string config = "create,cache_size=" + std::to_string(*settings("cache")) +
                         ",session_max=" + std::to_string(kMaxConnections + 64) +
                         ",checkpoint=(wait=60),log=(enabled=true,prealloc=false,file_max=16MB)" +
                         ",transaction_sync=(enabled=true,method=" + (*settings("sync") ? "fsync)" : "none)");
    std::string table = "key_format=u,value_format=u";
    for (const auto& [name, value] : settings.options) {
      bool of_the_table = name.rfind(kOfTheTable, 0) == 0;
      (of_the_table ? table : config) += "," + name.substr(of_the_table ? kOfTheTable.size() : 0) + "=" + value;
    }
    events_.handle_error = keep_message;
    WT_CONNECTION* connection;
    check(wiredtiger_open(dir.c_str(), &events_, config.c_str(), &connection));
    connection_.reset(connection);
    Session session(connection);
    check(session.handle->create(session.handle, kTable, table.c_str()));
    in_force_["connection"] = config;
    note_table(session);
  }

  bool get(Bytes key, const Visit& visit) override {
    Cursor cursor = at(key);
    if (!found(cursor->search(cursor.get()))) return false;
    WT_ITEM value;
    check(cursor->get_value(cursor.get(), &value));
    visit(key, bytes(value));
    return true;
  }

  void put(Bytes key, Bytes value) override {
    int code;
    do {
      code = insert(key, value);
    } while (code == WT_ROLLBACK);  // it asks for that when its cache is stuck
    check(code);
  }

  void put_all(Bytes batch) override {
    WT_SESSION* session = own_cursor()->session;
    check(session->begin_transaction(session, nullptr));
    int code = 0;
    record::each_field(batch, [&](Bytes key, Bytes value) { code = code ? code : insert(key, value); });
    // No second try: a batch that the cache cannot hold would never end.
    if (code) session->rollback_transaction(session, nullptr);
    check(code ? code : session->commit_transaction(session, nullptr));
  }

  void erase(Bytes key) override {
    Cursor cursor = at(key);
    found(cursor->remove(cursor.get()));
  }

  void scan(Bytes start, size_t count, Direction direction, const Visit& visit) override {
    Cursor cursor = start.empty() ? own_cursor() : at(start);
    auto onward = direction == Direction::kForward ? cursor->next : cursor->prev;  // from nowhere, to the near end
    int side = 0;
    if (!found(start.empty() ? onward(cursor.get()) : cursor->search_near(cursor.get(), &side))) return;
    if (side < 0 && !found(cursor->next(cursor.get()))) return;
    do {
      WT_ITEM key, value;
      check(cursor->get_key(cursor.get(), &key));
      check(cursor->get_value(cursor.get(), &value));
      visit(bytes(key), bytes(value));
    } while (--count && found(onward(cursor.get())));
  }

  void checkpoint() override {
    Session session(connection_.get());
    check(session.handle->checkpoint(session.handle, nullptr));
  }

  Options options() const override { return in_force_; }

 private:
  Cursor own_cursor() {
    thread_local Session session(connection_.get());
    thread_local WT_CURSOR* cursor = session.open(kTable);
    return {cursor, [](WT_CURSOR* used) { used->reset(used); }};
  }

  Cursor at(Bytes key) {
    Cursor cursor = own_cursor();
    WT_ITEM name = item(key);
    cursor->set_key(cursor.get(), &name);
    return cursor;
  }

  int insert(Bytes key, Bytes value) {
    Cursor cursor = at(key);
    WT_ITEM data = item(value);
    cursor->set_value(cursor.get(), &data);
    return cursor->insert(cursor.get());
  }

  // As it was created, whatever this start asks for.
  void note_table(Session& session) {
    WT_CURSOR* metadata = session.open("metadata:create");
    metadata->set_key(metadata, kTable);
    check(metadata->search(metadata));
    const char* config;
    check(metadata->get_value(metadata, &config));
    WT_CONFIG_PARSER* parser;
    check(wiredtiger_config_parser_open(session.handle, config, Bytes(config).size(), &parser));
    for (WT_CONFIG_ITEM name, value; parser->next(parser, &name, &value) == 0;) {
      in_force_[kOfTheTable + std::string(name.str, name.len)] = std::string(value.str, value.len);
    }
    parser->close(parser);
  }

  WT_EVENT_HANDLER events_{};
  std::unique_ptr<WT_CONNECTION, void (*)(WT_CONNECTION*)> connection_{
      nullptr, [](WT_CONNECTION* open) { open->close(open, nullptr); }};
  Options in_force_;
};

}  // namespace

std::string engine_name_and_version() {
  int major, minor, patch;
  wiredtiger_version(&major, &minor, &patch);
  return "wiredtiger " + std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

Settings engine_defaults() { return {{{"cache", 100 << 20, 1 << 20}, flag("sync", false)}, Takes::kOptions}; }

std::unique_ptr<Engine> open_engine(const std::string& dir, const Settings& settings) {
  return std::make_unique<WiredTiger>(dir, settings);
}
