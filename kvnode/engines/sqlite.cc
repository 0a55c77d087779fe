// SQLite as one table of keys and values, in WAL mode, with a connection for each thread and a transaction per write.
#include <sqlite3.h>
#include <strings.h>

#include <algorithm>
#include <mutex>

#include "../engine.h"
#include "../record.h"

namespace {

// What is recorded as in force, besides the pragmas that were given.
constexpr const char* kRecorded[] = {"auto_vacuum", "cache_size",  "journal_mode",      "mmap_size",
                                     "page_size",   "synchronous", "wal_autocheckpoint"};
// Pragmas answer with a number for these.
constexpr const char* kWords[] = {"on",    "off",  "true",        "false",   "yes",  "no",     "normal", "full",
                                  "extra", "none", "incremental", "default", "file", "memory", "fast"};

constexpr const char* kPut = "INSERT INTO records VALUES (?, ?) ON CONFLICT(key) DO UPDATE SET value = excluded.value";

bool same(const std::string& a, const std::string& b) { return !strcasecmp(a.c_str(), b.c_str()); }
bool is_number(const std::string& text) { return text.find_first_not_of("-0123456789") == text.npos; }

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

class Connection {
 public:
  explicit Connection(const std::string& path) {
    sqlite3* db;
    int code = sqlite3_open_v2(path.c_str(), &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, 0);
    db_.reset(db);
    check(code);
    sqlite3_busy_timeout(db, INT32_MAX);
  }

  // The first column of the first row, or nothing.
  std::string ask(const std::string& sql) {
    Statement statement = prepare(sql.c_str());
    return step(statement.get()) ? std::string(column(statement.get(), 0)) : "";
  }

  // `sql` must be a literal. The statement is reset when the result goes.
  Statement bound(const char* sql, std::initializer_list<Bytes> arguments) {
    auto found = prepared_.find(sql);
    if (found == prepared_.end()) found = prepared_.emplace(sql, prepare(sql)).first;
    int index = 0;
    for (Bytes bytes : arguments) {
      check(sqlite3_bind_blob64(found->second.get(), ++index, bytes.data(), bytes.size(), SQLITE_STATIC));
    }
    return {found->second.get(), sqlite3_reset};
  }

  bool step(sqlite3_stmt* statement) {
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE) check(code);
    return code == SQLITE_ROW;
  }

  void run(const char* sql, std::initializer_list<Bytes> arguments) { step(bound(sql, arguments).get()); }

  // It fails if an error has rolled the transaction back already.
  void roll_back() { sqlite3_exec(db_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

  static Bytes column(sqlite3_stmt* statement, int index) {
    auto data = static_cast<const char*>(sqlite3_column_blob(statement, index));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement, index))};
  }

 private:
  void check(int code) {
    if (code != SQLITE_OK) throw EngineError(sqlite3_errmsg(db_.get()));
  }

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement;
    check(sqlite3_prepare_v2(db_.get(), sql, -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, sqlite3_close_v2};
  std::map<const char*, Statement> prepared_;
};

std::string quoted(const std::string& text) {
  std::unique_ptr<char, void (*)(void*)> literal(sqlite3_mprintf("%Q", text.c_str()), sqlite3_free);
  return literal.get();
}

class Sqlite : public Engine {
 public:
  Sqlite(const std::string& dir, const Settings& settings)
      : path_(dir + "/kvnode.sqlite"), pragmas_(settings.options), first_(path_) {
    pragmas_.try_emplace("synchronous", *settings("sync") ? "full" : "off");
    pragmas_.try_emplace("journal_mode", "wal");
    pragmas_.try_emplace("secure_delete", "off");  // SQLite's default. Debian's build zeroes every freed page
    for (const auto& [name, value] : pragmas_) {
      // SQLite passes over a pragma that it does not know.
      if (first_.ask("SELECT 1 FROM pragma_pragma_list WHERE name = lower(" + quoted(name) + ")").empty()) {
        throw EngineError("no such pragma: " + name + " (it is not in PRAGMA pragma_list)");
      }
    }
    configure(first_);
    first_.ask(std::string("CREATE TABLE IF NOT EXISTS records(key BLOB PRIMARY KEY, value BLOB)") +
               (*settings("without_rowid") ? " WITHOUT ROWID" : ""));
    for (const auto& [name, value] : pragmas_) check_in_force(name, value);
    for (const char* name : kRecorded) in_force_[name] = first_.ask(std::string("PRAGMA ") + name);
    if (same(first_.ask("PRAGMA locking_mode"), "exclusive")) {
      throw EngineError("locking_mode=exclusive would shut out the other threads' connections");
    }
  }

  bool get(Bytes key, const Visit& visit) override {
    Statement query = own().bound("SELECT value FROM records WHERE key = ?", {key});
    if (!own().step(query.get())) return false;
    visit(key, Connection::column(query.get(), 0));
    return true;
  }

  void put(Bytes key, Bytes value) override { write(kPut, {key, value}); }

  void put_all(Bytes batch) override {
    Connection& connection = own();
    std::lock_guard turn(writing_);
    connection.run("BEGIN IMMEDIATE", {});
    try {
      record::each_field(batch, [&](Bytes key, Bytes value) { connection.run(kPut, {key, value}); });
      connection.run("COMMIT", {});
    } catch (const EngineError&) {
      connection.roll_back();
      throw;
    }
  }

  void erase(Bytes key) override { write("DELETE FROM records WHERE key = ?", {key}); }

  void scan(Bytes start, size_t count, Direction direction, const Visit& visit) override {
    Statement query = records_from(start, direction);
    while (count-- && own().step(query.get())) {
      visit(Connection::column(query.get(), 0), Connection::column(query.get(), 1));
    }
  }

  void checkpoint() override {
    std::lock_guard turn(writing_);
    first_.ask("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  Options options() const override { return in_force_; }

 private:
  Statement records_from(Bytes start, Direction direction) {
    if (direction == Direction::kForward) {  // an empty view may have no address, and would be bound as NULL
      return own().bound("SELECT key, value FROM records WHERE key >= ? ORDER BY key", {start.empty() ? "" : start});
    }
    if (start.empty()) return own().bound("SELECT key, value FROM records ORDER BY key DESC", {});
    return own().bound(
        "SELECT key, value FROM records WHERE key <= (SELECT min(key) FROM records WHERE key >= ?) ORDER BY key DESC",
        {start});
  }

  void configure(Connection& connection) {
    for (const auto& [name, value] : pragmas_) {
      if (name != "journal_mode") connection.ask("PRAGMA " + name + " = " + quoted(value));
    }
    // Last, because entering WAL mode fixes the page size.
    connection.ask("PRAGMA journal_mode = " + quoted(pragmas_.at("journal_mode")));
  }

  // SQLite also passes over a value that it cannot use.
  void check_in_force(const std::string& name, const std::string& value) {
    std::string kept = in_force_[name] = first_.ask("PRAGMA " + name);
    auto is_value = [&](const char* word) { return same(word, value); };
    if (kept.empty() || same(kept, value)) return;
    if (is_number(kept) && std::any_of(std::begin(kWords), std::end(kWords), is_value)) return;
    throw EngineError("PRAGMA " + name + " = " + value + " did not take effect: it is " + kept);
  }

  Connection& own() {
    thread_local Connection connection = [this] {
      Connection opened(path_);
      configure(opened);
      return opened;
    }();
    return connection;
  }

  // SQLite has one writer at a time. Its own way to wait for that is to sleep and try again.
  void write(const char* sql, std::initializer_list<Bytes> arguments) {
    Connection& connection = own();
    std::lock_guard turn(writing_);
    connection.run(sql, arguments);
  }

  std::string path_;
  Options pragmas_, in_force_;
  Connection first_;  // it stays open, or the last client to leave would checkpoint
  std::mutex writing_;
};

}  // namespace

std::string engine_name_and_version() { return std::string("sqlite ") + sqlite3_libversion(); }

Settings engine_defaults() { return {{flag("sync", false), flag("without_rowid", false)}, Takes::kOptions}; }

std::unique_ptr<Engine> open_engine(const std::string& dir, const Settings& settings) {
  return std::make_unique<Sqlite>(dir, settings);
}
