// An engine's settings: their defaults, and the user's --set overrides.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// A mistake on the command line: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Setting {
  std::string name;
  std::optional<int64_t> value;  // empty leaves the choice to the library
  // The libraries clamp silently. Refusing instead keeps the reported settings true.
  int64_t min = 0;
  int64_t max = INT64_MAX;
  const char *on = nullptr, *off = nullptr;  // a flag's two words
};

inline Setting flag(const char* name, bool value, const char* on = "true", const char* off = "false") {
  return {name, value, 0, 1, on, off};
}

// By the engine's own names.
using Options = std::map<std::string, std::string>;

enum class Takes { kSettingsOnly, kOptions, kOptionsOrFile };

struct Settings {
  std::vector<Setting> all;
  Takes takes = Takes::kSettingsOnly;
  Options options = {};           // from option.NAME=VALUE
  std::string options_file = {};  // from options_file=PATH

  void set(const std::string& assignment);
  std::optional<int64_t> operator()(const std::string& name) const;
  std::string describe() const;
};

int64_t parse_number(const std::string& name, const std::string& text, int64_t min, int64_t max);
