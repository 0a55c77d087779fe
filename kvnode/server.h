// Listening, and one thread per connection: a read that waits for the disk holds up nobody else.
// With many more threads than cores that is slower than an event loop or a small pool, but those would stop serving
// while LMDB waits for a page. Yielding before each read narrows the gap, but puts requests behind compaction threads.
#pragma once

#include "engine.h"

// Returns a descriptor that becomes readable on SIGTERM or SIGINT.
int catch_stop_signals();
int listen_on(const std::string& address, int port);
// Returns once `stop` is readable and the requests in progress are done.
void serve(int listener, int stop, Engine& engine);
