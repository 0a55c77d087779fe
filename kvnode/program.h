// kvnode from its arguments to its exit status, whether it has a process of its own or is in a JVM.
#pragma once

#include "engine.h"

// Given the listening socket, a descriptor that is readable once it is to stop, and the open engine.
using Serve = std::function<void(int listener, int stop, Engine& engine)>;

// Closes the engine when `serve_until_stopped` returns.
int run(const std::vector<std::string>& arguments, const Serve& serve_until_stopped);
