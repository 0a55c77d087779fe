#pragma once

#include "engine.h"

// Answers the requests on a connected socket until the client leaves or breaks the protocol.
void serve_client(int socket, Engine& engine);
// Prints the first ten errors, then one every ten seconds.
void log_engine_error(const char* message);
