// The commands. Everything that is not storage happens here, once, so that every engine pays the same for it.
#include "commands.h"

#include <strings.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "engine_time.h"
#include "record.h"
#include "refusals.h"
#include "resp.h"

namespace {

using Request = Connection::Request;

// Writers of one key take turns, which makes read-merge-write atomic. The read holds no engine-wide lock, so the disk
// reads of different updates overlap.
std::mutex& lock_for(Bytes key) {
  static std::mutex locks[4096];
  return locks[std::hash<Bytes>()(key) % std::size(locks)];
}

bool is_named(const Request& request, Bytes command) {
  return request[0].size() == command.size() && !strncasecmp(request[0].data(), command.data(), command.size());
}

// Takes as long wherever they differ.
bool is_same_secret(Bytes given, Bytes secret) {
  int difference = given.size() != secret.size();
  for (size_t i = 0; i < given.size(); i++) difference |= given[i] ^ secret[i % secret.size()];
  return !difference;
}

void time_reads_out(int socket, int seconds) {
  timeval limit{seconds, 0};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

// With TESTBED_SECRET set, a connection must begin with it. Until then it can take little memory, and not for long.
void admit(int socket, Connection& connection) {
  static const char* secret = std::getenv("TESTBED_SECRET");
  if (!secret || !*secret) return;
  connection.max_request_bytes = 4096;
  time_reads_out(socket, 60);
  const Request& first = connection.next();
  if (!is_named(first, "AUTH") || !is_same_secret(first.back(), secret)) {
    throw ProtocolError("the first command must be AUTH, with the experiment's secret");
  }
  connection.reply.status("OK");
  connection.max_request_bytes = kMaxRequestBytes;
  time_reads_out(socket, 0);
}

class Session {
 public:
  Session(Engine& engine, Reply& reply) : engine_(engine), reply_(reply) {}

  void answer(const Request& request) {
    size_t start = reply_.bytes.size();
    try {
      dispatch(request);
    } catch (const BadRequest& error) {
      reply_.bytes.resize(start);
      reply_.error(error.what());
    } catch (const EngineError& error) {
      log_engine_error(error.what());
      reply_.bytes.resize(start);
      reply_.error(std::string("engine error: ") + error.what());
    }
  }

 private:
  void dispatch(const Request& request) {
    size_t size = request.size();
    auto is = [&](Bytes command, bool well_formed, const char* arguments) {
      if (!is_named(request, command)) return false;
      if (!well_formed) throw BadRequest("usage: " + std::string(command) + arguments);
      if (Bytes(arguments).substr(0, 4) == " key") check_key(request[1]);
      return true;
    };
    bool has_pairs = size >= 4 && size % 2 == 0;
    auto run = [&](void (Session::*command)(const Request&), Operation operation) {
      engine_.begin_command();
      (this->*command)(request);
      engine_.end_command(operation);
    };
    if (is("HGETALL", size == 2, " key")) return run(&Session::get_all, Operation::kRead);
    if (is("UPDATE", has_pairs, " key field value [field value ...]")) return run(&Session::update, Operation::kUpdate);
    if (is("INSERT", has_pairs, " key field value [field value ...]")) return run(&Session::insert, Operation::kInsert);
    if (is("HMGET", size >= 3, " key field [field ...]")) return run(&Session::get_some, Operation::kRead);
    if (is("RANGE", size >= 3, " key count [field ...]")) return run(&Session::range, Operation::kScan);
    if (is("DEL", size == 2, " key")) return run(&Session::erase, Operation::kDelete);
    if (is("WALK", size >= 3, " direction count [key [field ...]]")) return run(&Session::walk, Operation::kScan);
    if (is("BATCH", size == 2, " records")) return batch(request[1]);
    if (is("STATS", size == 1, "")) return reply_.bulk(engine_.statistics());
    if (is("PING", size == 1, "")) return reply_.status("PONG");
    if (is("AUTH", size == 2 || size == 3, " [user] secret")) return reply_.status("OK");  // it is in already
    if (is("CHECKPOINT", size == 1, "")) {
      engine_.checkpoint();
      return reply_.status("OK");
    }
    throw BadRequest(
        "unknown command; kvnode has HGETALL, HMGET, INSERT, BATCH, UPDATE, RANGE, WALK, DEL, STATS, CHECKPOINT, "
        "AUTH and PING");
  }

  void get_all(const Request& request) {
    if (!engine_.get(request[1], [this](Bytes, Bytes stored) { write_record(stored); })) reply_.array(0);
  }

  void get_some(const Request& request) {
    auto write_values = [this, &request](Bytes, Bytes stored) {
      decode(stored);
      reply_.array(request.size() - 2);
      for (size_t i = 2; i < request.size(); i++) {
        Field* field = find(request[i]);
        field ? reply_.bulk(field->value) : reply_.null();
        check_reply_size(reply_.bytes);
      }
    };
    if (!engine_.get(request[1], write_values)) write_values({}, {});
  }

  void insert(const Request& request) {
    merge({}, request);
    std::lock_guard guard(lock_for(request[1]));
    engine_.put(request[1], record_);
    reply_.status("OK");
  }

  void batch(Bytes records) {
    check_batch(records);
    engine_.put_all(records);
    reply_.status("OK");
  }

  void update(const Request& request) {
    std::lock_guard guard(lock_for(request[1]));
    bool found = engine_.get(request[1], [this, &request](Bytes, Bytes stored) { merge(stored, request); });
    if (found) engine_.put_after_get(request[1], record_);
    reply_.integer(found);
  }

  void erase(const Request& request) {
    Bytes key = request[1];
    std::lock_guard guard(lock_for(key));
    bool found = engine_.get(key, [](Bytes, Bytes) {});
    if (found) engine_.erase(key);
    reply_.integer(found);
  }

  void range(const Request& request) {
    scan(request[1], request[2], Direction::kForward, request.data() + 3, request.data() + request.size());
  }

  void walk(const Request& request) {
    if (request[1] != "forward" && request[1] != "backward") throw BadRequest("a walk goes forward or backward");
    Bytes key = request.size() > 3 ? request[3] : "";
    if (!key.empty()) check_key(key);
    Direction direction = request[1] == "forward" ? Direction::kForward : Direction::kBackward;
    const Bytes* end = request.data() + request.size();
    scan(key, request[2], direction, request.size() > 4 ? request.data() + 4 : end, end);
  }

  // Replies with the fields named in [first, last), or all of them when that is empty.
  void scan(Bytes from, Bytes count, Direction direction, const Bytes* first, const Bytes* last) {
    size_t limit = 0, found = 0, start = reply_.bytes.size();
    const char* end = count.data() + count.size();
    auto [stop, error] = std::from_chars(count.data(), end, limit);
    if (error != std::errc() || stop != end) throw BadRequest("count must be a whole number");
    auto write_entry = [&](Bytes key, Bytes stored) {
      reply_.bulk(key);
      write_record(stored, first, last);
      check_reply_size(reply_.bytes);
      found++;
    };
    if (limit > 0) engine_.scan(from, limit, direction, write_entry);
    reply_.array_at(start, 2 * found);
  }

  struct Field {
    Bytes name, value;
  };

  void decode(Bytes stored) {
    fields_.clear();
    record::each_field(stored, [this](Bytes name, Bytes value) { fields_.push_back({name, value}); });
  }

  Field* find(Bytes name) {
    for (Field& field : fields_) {
      if (field.name == name) return &field;
    }
    return nullptr;
  }

  // Leaves in record_ the stored fields overlaid with those of the request.
  void merge(Bytes stored, const Request& request) {
    decode(stored);
    for (size_t i = 2; i < request.size(); i += 2) {
      if (Field* field = find(request[i])) {
        field->value = request[i + 1];
      } else {
        fields_.push_back({request[i], request[i + 1]});
      }
    }
    record_.clear();
    for (auto [name, value] : fields_) record::append(record_, name, value);
    if (record_.size() > kMaxRequestBytes) throw BadRequest("record too large");
  }

  // Writes the fields named in [first, last), or all of them when that is empty.
  void write_record(Bytes stored, const Bytes* first = nullptr, const Bytes* last = nullptr) {
    decode(stored);
    if (first != last) {
      auto unwanted = [&](const Field& field) { return std::find(first, last, field.name) == last; };
      fields_.erase(std::remove_if(fields_.begin(), fields_.end(), unwanted), fields_.end());
    }
    reply_.array(2 * fields_.size());
    for (auto [name, value] : fields_) {
      reply_.bulk(name);
      reply_.bulk(value);
    }
  }

  TimedEngine engine_;
  Reply& reply_;
  // Reused, so that a request allocates nothing.
  std::vector<Field> fields_;
  std::string record_;
};

}  // namespace

void log_engine_error(const char* message) {
  static std::mutex lock;
  static size_t count = 0;
  static std::chrono::steady_clock::time_point last;
  std::lock_guard guard(lock);
  auto now = std::chrono::steady_clock::now();
  if (++count > 10 && now - last < std::chrono::seconds(10)) return;
  last = now;
  std::fprintf(stderr, "kvnode: engine error: %s (%zu so far)\n", message, count);
}

void serve_client(int socket, Engine& engine) {
  try {
    Connection connection(socket);
    Session session(engine, connection.reply);
    try {
      admit(socket, connection);
      for (;;) session.answer(connection.next());
    } catch (const ProtocolError& error) {
      connection.refuse(std::string("protocol error: ") + error.what());
    }
  } catch (const Disconnected&) {
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kvnode: dropped a connection: %s\n", error.what());
  }
}
