// Numbers are big-endian, and their bytes are in brackets.
//
// A record's key is 'o', its region (8) and the client's key. Its value is a version (8), a count of fields (2), and
// each field's length (4) and bytes. An ack is an empty value under 'a', the region (8), the inverted sequence number
// (8) and the region again.
#include "hyperdex_layout.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>

#include "refusals.h"

namespace {

constexpr size_t kRegions = 4, kPrefixBytes = 9, kAckBytes = 25;
constexpr Bytes kNamesKey = "fields";
// Of each region. To go by count, and not by HyperDex's timer, charges a short phase its share of the deletes.
constexpr uint64_t kAcksKept = 1000;

void append_number(std::string& bytes, uint64_t number, int width) {
  while (width--) bytes += static_cast<char>(number >> 8 * width);
}

Bytes take_bytes(Bytes& rest, size_t count) {
  if (count > rest.size()) throw EngineError("a stored value does not have layout=hyperdex");
  Bytes taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

uint64_t number_in(Bytes bytes) {
  uint64_t number = 0;
  for (unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

// Stored databases depend on this hash, so it cannot be the library's. The shift lets a key's last byte count too.
size_t region_of(Bytes key) {
  uint64_t hash = 0;
  for (unsigned char byte : key) {
    hash = (hash + byte) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash % kRegions;
}

// The keys of these two last until the thread's next call.
Bytes record_key(Bytes key) {
  check_key(key, kPrefixBytes);
  thread_local std::string stored;
  stored = 'o';
  append_number(stored, region_of(key), 8);
  return stored += key;
}

struct Ack {
  size_t region;
  uint64_t sequence;

  Bytes key() const {
    thread_local std::string stored;
    stored = 'a';
    for (uint64_t number : {uint64_t{region}, ~sequence, uint64_t{region}}) append_number(stored, number, 8);
    return stored;
  }
};

class HyperDexLayout : public Engine {
 public:
  HyperDexLayout(std::unique_ptr<Engine> engine, bool deletes_acks)
      : engine_(std::move(engine)), deletes_acks_(deletes_acks) {
    // An engine keeps a handle for each thread that has used it, and this thread outlasts the engine.
    std::async(std::launch::async, [this] { resume(); }).get();
  }

  bool get(Bytes key, const Visit& visit) override {
    auto unpack = [&](Bytes, Bytes stored) { visit(key, with_names(stored)); };
    return engine_->get(record_key(key), std::ref(unpack));
  }

  void put(Bytes key, Bytes value) override {
    look_up(key);
    put_after_get(key, value);
  }

  void put_after_get(Bytes key, Bytes value) override {
    thread_local std::string writes;
    writes.clear();
    Ack ack = add(writes, key, value);
    engine_->put_all(writes);
    delete_older(ack);
  }

  void put_all(Bytes batch) override {
    std::string writes;
    std::vector<Ack> acks;
    record::each_field(batch, [&](Bytes key, Bytes value) {
      look_up(key);
      acks.push_back(add(writes, key, value));
    });
    engine_->put_all(writes);
    for (Ack ack : acks) delete_older(ack);
  }

  // Its callers have done the get. An engine's batch holds no deletes, so the ack is a write of its own.
  void erase(Bytes key) override {
    engine_->erase(record_key(key));
    Ack ack = next_ack(key);
    engine_->put(ack.key(), "");
    delete_older(ack);
  }

  void scan(Bytes, size_t, Direction, const Visit&) override {
    throw BadRequest("layout=hyperdex spreads the keys over regions, so it cannot scan");
  }

  std::map<std::string, uint64_t> counters() const override { return engine_->counters(); }
  Options options() const override { return engine_->options(); }
  void checkpoint() override { engine_->checkpoint(); }

 private:
  void resume() {
    engine_->get(kNamesKey, [this](Bytes, Bytes names) { set_names(names); });
    has_names_ = !names_.empty();
    for (size_t region = 0; region < kRegions; region++) {
      std::string prefix(Ack{region, 0}.key().substr(0, kPrefixBytes));
      // The newest ack comes first, and is never deleted.
      engine_->scan(prefix, 1, Direction::kForward, [&](Bytes key, Bytes) {
        if (key.size() != kAckBytes || key.substr(0, kPrefixBytes) != prefix) return;
        sequences_[region] = ~number_in(key.substr(kPrefixBytes, 8));
      });
    }
  }

  void look_up(Bytes key) {
    engine_->get(record_key(key), [](Bytes, Bytes) {});
  }

  Ack next_ack(Bytes key) {
    size_t region = region_of(key);
    return {region, ++sequences_[region]};
  }

  void delete_older(Ack ack) {
    if (deletes_acks_ && ack.sequence > kAcksKept) engine_->erase(Ack{ack.region, ack.sequence - kAcksKept}.key());
  }

  // Adds a record and its ack to a batch. A refused record takes no sequence number.
  Ack add(std::string& writes, Bytes key, Bytes value) {
    Bytes stored_key = record_key(key);
    const std::vector<Bytes>& fields = in_order(value);
    Ack ack = next_ack(key);
    thread_local std::string stored;
    stored.clear();
    append_number(stored, ack.sequence, 8);  // it rises with each write of the key, as a version does
    append_number(stored, fields.size(), 2);
    for (Bytes field : fields) {
      append_number(stored, field.size(), 4);
      stored += field;
    }
    record::append(writes, stored_key, stored);
    record::append(writes, ack.key(), "");
    return ack;
  }

  const std::vector<Bytes>& in_order(Bytes value) {
    if (!has_names_) store_names_of(value);
    thread_local std::vector<Bytes> fields;
    fields.assign(names_.size(), {});
    size_t given = 0;
    record::each_field(value, [&](Bytes name, Bytes field) {
      size_t place = std::find(names_.begin(), names_.end(), name) - names_.begin();
      if (place < fields.size()) fields[place] = field;
      given++;
    });
    if (given != fields.size() || std::any_of(fields.begin(), fields.end(), [](Bytes each) { return !each.data(); })) {
      throw BadRequest("with layout=hyperdex, every record must have the fields of the first");
    }
    return fields;
  }

  Bytes with_names(Bytes stored) const {
    thread_local std::string named;
    named.clear();
    take_bytes(stored, 8);
    if (!has_names_ || number_in(take_bytes(stored, 2)) != names_.size()) {
      throw EngineError("a stored value does not have the database's fields");
    }
    for (const std::string& name : names_) {
      record::append(named, name, take_bytes(stored, number_in(take_bytes(stored, 4))));
    }
    return named;
  }

  // HyperDex has the fields' names in its space, and not in each record. Here the first record gives them.
  void store_names_of(Bytes value) {
    std::lock_guard guard(naming_);
    if (has_names_) return;
    std::string names;
    record::each_field(value, [&](Bytes name, Bytes) { record::append(names, name, ""); });
    engine_->put(kNamesKey, names);
    set_names(names);
    has_names_ = true;
  }

  void set_names(Bytes names) {
    record::each_field(names, [this](Bytes name, Bytes) { names_.emplace_back(name); });
  }

  std::unique_ptr<Engine> engine_;
  bool deletes_acks_;
  std::atomic<uint64_t> sequences_[kRegions] = {};
  std::mutex naming_;
  std::atomic<bool> has_names_ = false;  // from then on names_ does not change
  std::vector<std::string> names_;
};

}  // namespace

Settings with_layout_settings(Settings settings) {
  settings.all.push_back(flag("layout", false, "hyperdex", "plain"));
  settings.all.push_back(flag("delete_acks", false));
  return settings;
}

std::unique_ptr<Engine> in_its_layout(std::unique_ptr<Engine> engine, const Settings& settings) {
  if (!*settings("layout")) return engine;
  return std::make_unique<HyperDexLayout>(std::move(engine), *settings("delete_acks"));
}
