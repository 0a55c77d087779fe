#include "program.h"

#include <sys/resource.h>

#include <cstdio>
#include <filesystem>

#include "hyperdex_layout.h"
#include "server.h"

namespace {

const std::string kUsage = "usage: kvnode --bind ADDR --port N --dir DIR [--set key=value]..., or --check DIR";

struct Arguments {
  std::string address, dir;
  int port = 0;
  bool only_check = false;  // that the engine opens with these settings
  Settings settings = with_layout_settings(engine_defaults());
};

Arguments parse_arguments(const std::vector<std::string>& words) {
  Arguments options;
  for (size_t i = 0; i < words.size(); i += 2) {
    if (i + 1 == words.size()) throw UsageError(kUsage);
    std::string name = words[i], value = words[i + 1];
    if (name == "--bind") {
      options.address = value;
    } else if (name == "--port") {
      options.port = parse_number(name, value, 1, 65535);
    } else if (name == "--dir" || name == "--check") {
      options.dir = value;
      options.only_check = name == "--check";
    } else if (name == "--set") {
      options.settings.set(value);
    } else {
      throw UsageError("unknown option '" + name + "'; " + kUsage);
    }
  }
  bool can_listen = !options.address.empty() && options.port;
  if (options.dir.empty() || !(can_listen || options.only_check)) throw UsageError(kUsage);
  return options;
}

void raise_open_file_limit() {
  rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run(const std::vector<std::string>& arguments, const Serve& serve_until_stopped) {
  try {
    // First, because LevelDB reads the limit once and libraries may start threads as early as their defaults are read.
    raise_open_file_limit();
    int stop = catch_stop_signals();
    Arguments options = parse_arguments(arguments);
    if (options.only_check) {
      std::filesystem::create_directories(options.dir);
      open_engine(options.dir, options.settings);
      return 0;
    }
    std::fprintf(stderr, "kvnode: engine %s\n", engine_name_and_version().c_str());
    std::fprintf(stderr, "kvnode: settings %s\n", options.settings.describe().c_str());
    // The port comes before the database, so that a second copy fails without touching the files of the first.
    int listener = listen_on(options.address, options.port);
    std::filesystem::create_directories(options.dir);
    std::unique_ptr<Engine> engine = in_its_layout(open_engine(options.dir, options.settings), options.settings);
    for (const auto& [name, value] : engine->options()) {
      std::fprintf(stderr, "kvnode: option %s=%s\n", name.c_str(), value.c_str());
    }
    std::fputs("kvnode: ready\n", stderr);
    serve_until_stopped(listener, stop, *engine);
    return 0;
  } catch (const UsageError& error) {
    std::fprintf(stderr, "kvnode: %s\n", error.what());
    return 2;
  } catch (const EngineError& error) {
    std::fprintf(stderr, "kvnode: engine error: %s\n", error.what());
    return 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kvnode: %s\n", error.what());
    return 1;
  }
}
