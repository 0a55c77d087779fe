// Times the engine's calls, so that they can be told from the socket and the client.
#pragma once

#include <chrono>

#include "engine.h"

enum class Operation { kRead, kUpdate, kInsert, kScan, kDelete };

// The engine as one connection uses it. It adds up the time of the calls that a command makes.
class TimedEngine : public Engine {
 public:
  explicit TimedEngine(Engine& engine) : engine_(engine) {}

  bool get(Bytes key, const Visit& visit) override;
  void put(Bytes key, Bytes value) override;
  void put_after_get(Bytes key, Bytes value) override;
  void put_all(Bytes batch) override { engine_.put_all(batch); }  // no one operation of YCSB's
  void erase(Bytes key) override;
  void scan(Bytes start, size_t count, Direction direction, const Visit& visit) override;
  void checkpoint() override { engine_.checkpoint(); }

  void begin_command() { spent_ = {}; }
  // Enters the command's time in the histogram that all connections share.
  void end_command(Operation operation);
  // As JSON: the histograms and the engine's counters since the server started.
  std::string statistics() const;

 private:
  Engine& engine_;
  std::chrono::nanoseconds spent_{};
};
