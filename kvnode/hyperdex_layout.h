// Has any engine store what HyperDex stored in its own. Nothing else of HyperDex is here, so the costs are not its.
#pragma once

#include "engine.h"

// With `layout` and `delete_acks` added.
Settings with_layout_settings(Settings settings);
// With the plain layout, that is the engine itself.
std::unique_ptr<Engine> in_its_layout(std::unique_ptr<Engine> engine, const Settings& settings);
