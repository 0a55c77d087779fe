// Stores nothing, and finds the same record under every key: what is left is the cost of the server itself.
#include "../engine.h"
#include "../record.h"

namespace {

class Null : public Engine {
 public:
  explicit Null(size_t value_size) { record::append(record_, "field0", std::string(value_size, 'x')); }

  bool get(Bytes key, const Visit& visit) override {
    visit(key, record_);
    return true;
  }

  void put(Bytes, Bytes) override {}
  void put_all(Bytes) override {}
  void erase(Bytes) override {}

  void scan(Bytes start, size_t count, Direction, const Visit& visit) override {
    while (count--) visit(start, record_);
  }

 private:
  std::string record_;
};

}  // namespace

std::string engine_name_and_version() { return "null 0"; }

Settings engine_defaults() { return {{{"value_size", 4000, 0, 1 << 20}}}; }

std::unique_ptr<Engine> open_engine(const std::string&, const Settings& settings) {
  return std::make_unique<Null>(*settings("value_size"));
}
