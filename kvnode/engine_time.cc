#include "engine_time.h"

#include <atomic>

namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kNames[] = {"READ", "UPDATE", "INSERT", "SCAN", "DELETE"};  // YCSB's, in Operation's order

// 256 slots of 1 ns, then 128 for each doubling. So the middle of a slot is within 0.4% of all that it holds.
constexpr int kBits = 7;
constexpr size_t kSlots = (64 - kBits + 1) << kBits;
std::atomic<uint64_t> histograms[std::size(kNames)][kSlots];

size_t slot_of(uint64_t ns) {
  int shift = 63 - __builtin_clzll(ns | 1 << kBits) - kBits;
  return (size_t(shift) << kBits) + (ns >> shift);
}

uint64_t middle_of(size_t slot) {
  size_t shift = std::max<size_t>(slot >> kBits, 1) - 1;
  return (uint64_t{slot - (shift << kBits)} << shift) + (uint64_t{1} << shift) / 2;
}

class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::nanoseconds& total) : total_(total) {}
  ~Stopwatch() { total_ += Clock::now() - began_; }

 private:
  std::chrono::nanoseconds& total_;
  Clock::time_point began_ = Clock::now();
};

void add_member(std::string& members, const std::string& name, const std::string& value) {
  members += (members.empty() ? "\"" : ",\"") + name + "\":" + value;
}

}  // namespace

bool TimedEngine::get(Bytes key, const Visit& visit) {
  Stopwatch running(spent_);
  return engine_.get(key, visit);
}

void TimedEngine::put(Bytes key, Bytes value) {
  Stopwatch running(spent_);
  engine_.put(key, value);
}

void TimedEngine::put_after_get(Bytes key, Bytes value) {
  Stopwatch running(spent_);
  engine_.put_after_get(key, value);
}

void TimedEngine::erase(Bytes key) {
  Stopwatch running(spent_);
  engine_.erase(key);
}

void TimedEngine::scan(Bytes start, size_t count, Direction direction, const Visit& visit) {
  Stopwatch running(spent_);
  engine_.scan(start, count, direction, visit);
}

void TimedEngine::end_command(Operation operation) {
  histograms[static_cast<int>(operation)][slot_of(spent_.count())].fetch_add(1, std::memory_order_relaxed);
}

std::string TimedEngine::statistics() const {
  std::string operations, counters;
  for (size_t i = 0; i < std::size(kNames); i++) {
    std::string counts;
    for (size_t slot = 0; slot < kSlots; slot++) {
      uint64_t count = histograms[i][slot];
      if (count) add_member(counts, std::to_string(middle_of(slot)), std::to_string(count));
    }
    add_member(operations, kNames[i], "{" + counts + "}");
  }
  for (const auto& [name, value] : engine_.counters()) add_member(counters, name, std::to_string(value));
  return "{\"calls_by_ns\":{" + operations + "},\"counters\":{" + counters + "}}";
}
