// Preloaded into kvnode, this holds back every reply during the first PAUSE_US of each tenth of a second. So a client
// that waits for its replies loses that share of its throughput, however fast the machine is at the time.

#include <dlfcn.h>
#include <sys/socket.h>

#include <chrono>
#include <cstdlib>

using namespace std::chrono;

extern "C" ssize_t send(int socket, const void* bytes, size_t length, int flags) {
  static const auto real_send = reinterpret_cast<decltype(&send)>(dlsym(RTLD_NEXT, "send"));
  static const microseconds pause(atoi(getenv("PAUSE_US")));
  // A sleep would last longer than it was asked to.
  while (steady_clock::now().time_since_epoch() % milliseconds(100) < pause) {
  }
  return real_send(socket, bytes, length, flags);
}
