#include "settings.h"

#include <charconv>

int64_t parse_number(const std::string& name, const std::string& text, int64_t min, int64_t max) {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || number < min || number > max) {
    throw UsageError(name + " must be a whole number from " + std::to_string(min) + " to " + std::to_string(max) +
                     ", not '" + text + "'");
  }
  return number;
}

void Settings::set(const std::string& assignment) {
  size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw UsageError("--set needs key=value, not '" + assignment + "'");
  std::string name = assignment.substr(0, equals), text = assignment.substr(equals + 1), valid;
  const std::string option = "option.";
  if (takes != Takes::kSettingsOnly && name.rfind(option, 0) == 0) {
    options[name.substr(option.size())] = text;
    return;
  }
  if (takes == Takes::kOptionsOrFile && name == "options_file") {
    options_file = text;
    return;
  }
  for (Setting& setting : all) {
    valid += " " + setting.name;
    if (setting.name != name) continue;
    if (!setting.on) {
      setting.value = parse_number(name, text, setting.min, setting.max);
    } else if (text == setting.on || text == setting.off) {
      setting.value = text == setting.on;
    } else {
      throw UsageError(name + " must be " + setting.on + " or " + setting.off + ", not '" + text + "'");
    }
    return;
  }
  throw UsageError("unknown setting '" + name + "'; valid settings:" + valid);
}

std::optional<int64_t> Settings::operator()(const std::string& name) const {
  for (const Setting& setting : all) {
    if (setting.name == name) return setting.value;
  }
  throw std::logic_error("undeclared setting " + name);
}

std::string Settings::describe() const {
  std::string text;
  for (const Setting& setting : all) {
    text += (text.empty() ? "" : " ") + setting.name + "=";
    if (setting.on) {
      text += *setting.value ? setting.on : setting.off;
    } else {
      text += setting.value ? std::to_string(*setting.value) : "default";
    }
  }
  return text;
}
