// What a storage engine provides. Each binary links exactly one file of engines/.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "settings.h"

using Bytes = std::string_view;

constexpr size_t kMaxConnections = 4096;

struct EngineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Direction { kForward, kBackward };

// An ordered map of bytes, called from many threads at once. Failures throw EngineError.
class Engine {
 public:
  // The bytes belong to the engine and last only for the call, which must not use the engine.
  using Visit = std::function<void(Bytes key, Bytes value)>;

  virtual ~Engine() = default;
  virtual bool get(Bytes key, const Visit& visit) = 0;
  virtual void put(Bytes key, Bytes value) = 0;
  // A put by a caller that has just read the key.
  virtual void put_after_get(Bytes key, Bytes value) { put(key, value); }
  // In one transaction or write batch. The keys and values are laid out as a record's fields are.
  virtual void put_all(Bytes batch) = 0;
  virtual void erase(Bytes key) = 0;
  // Visits up to `count` records, which is at least 1. In either direction it begins at the first key in byte order
  // that is not below `start`. With an empty `start` it begins at the near end.
  virtual void scan(Bytes start, size_t count, Direction direction, const Visit& visit) = 0;
  // What it has counted since it was opened, by the names that the summary's `engine` has for them.
  virtual std::map<std::string, uint64_t> counters() const { return {}; }
  // The engine's own options, as they are in force.
  virtual Options options() const { return {}; }
  // Writes out what it would otherwise leave in its log until a later checkpoint.
  virtual void checkpoint() {}
};

std::string engine_name_and_version();
Settings engine_defaults();
std::unique_ptr<Engine> open_engine(const std::string& dir, const Settings& settings);
