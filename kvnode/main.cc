// kvnode: a thin network server over one storage engine.
#include "program.h"
#include "server.h"

int main(int argc, char** argv) { return run({argv + 1, argv + argc}, serve); }
