#pragma once

#include "engine.h"

// Answers the requests on a connected socket until the client leaves or breaks the protocol.
void serve_client(int socket, Engine& engine);
