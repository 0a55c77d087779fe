#include "server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <list>
#include <system_error>
#include <thread>

#include "commands.h"

namespace {

int checked(int result, const std::string& action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

void enable(int socket, int level, int option) {
  int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

class Client {
 public:
  Client(int socket, Engine& engine)
      : socket_(socket), thread_([this, &engine] {
          serve_client(socket_, engine);
          hang_up();
          done_ = true;
        }) {}

  ~Client() {
    thread_.join();
    close(socket_);
  }

  void hang_up() { shutdown(socket_, SHUT_RDWR); }
  bool done() const { return done_; }

 private:
  int socket_;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

void turn_away(int socket) {
  Bytes error = "-ERR too many connections\r\n";
  send(socket, error.data(), error.size(), MSG_NOSIGNAL);
  close(socket);
}

}  // namespace

int catch_stop_signals() {
  // A signalfd would need every thread to block them, and a JVM's threads do not.
  static int stop = checked(eventfd(0, 0), "eventfd");
  struct sigaction action {};
  action.sa_handler = [](int) { eventfd_write(stop, 1); };
  action.sa_flags = SA_RESTART;
  for (int number : {SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  return stop;
}

int listen_on(const std::string& address, int port) {
  std::string action = "cannot listen on " + address + " port " + std::to_string(port);
  addrinfo hints{}, *found = nullptr;
  hints.ai_socktype = SOCK_STREAM;
  if (int error = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw std::runtime_error(action + ": " + gai_strerror(error));
  }
  std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  // Java tries only a name's IPv4 address, if it has one.
  for (addrinfo* other = found; other && found->ai_family != AF_INET; other = other->ai_next) {
    if (other->ai_family == AF_INET) found = other;
  }
  int listener = checked(socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0), action);
  enable(listener, SOL_SOCKET, SO_REUSEADDR);
  if (found->ai_family == AF_INET6) enable(listener, IPPROTO_IPV6, IPV6_V6ONLY);
  checked(bind(listener, found->ai_addr, found->ai_addrlen), action);
  checked(listen(listener, kMaxConnections), action);
  return listener;
}

void serve(int listener, int stop, Engine& engine) {
  std::list<Client> clients;
  pollfd events[] = {{stop, POLLIN, 0}, {listener, POLLIN, 0}};
  while (poll(events, 2, -1) < 0 || !events[0].revents) {
    clients.remove_if([](const Client& client) { return client.done(); });
    int socket = accept(listener, nullptr, nullptr);
    if (socket < 0) {
      if (errno == EAGAIN || errno == ECONNABORTED) continue;
      // Out of descriptors or memory. The listener stays readable, so pause rather than spin.
      std::perror("kvnode: accept");
      poll(events, 1, 1000);
    } else if (clients.size() >= kMaxConnections) {
      turn_away(socket);
    } else {
      enable(socket, IPPROTO_TCP, TCP_NODELAY);
      try {
        clients.emplace_back(socket, engine);
      } catch (const std::system_error&) {
        turn_away(socket);
      }
    }
  }
  close(listener);
  for (Client& client : clients) client.hang_up();
}
