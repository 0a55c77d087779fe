// The floor for kvnode's cost: a thread per connection that reads a request and writes a fixed reply, parsing nothing.
// usage: echo_server PORT REQUEST_BYTES REPLY_BYTES
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  size_t request_bytes = std::stoul(argv[2]);
  const std::string reply(std::stoul(argv[3]), 'x');
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(std::stoi(argv[1]));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) || listen(listener, 64)) {
    std::perror("echo_server");
    return 1;
  }
  for (int client; (client = accept(listener, nullptr, nullptr)) >= 0;) {
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    std::thread([=] {
      std::string request(request_bytes, 0);
      while (recv(client, request.data(), request.size(), MSG_WAITALL) > 0 &&
             send(client, reply.data(), reply.size(), MSG_NOSIGNAL) > 0) {
      }
      close(client);
    }).detach();
  }
  return 1;
}
