// The Redis wire format (RESP2) on one blocking socket.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

constexpr size_t kMaxRequestBytes = 64 << 20;
constexpr size_t kMaxArguments = 4096;

// The request cannot be framed, so nothing after it can be trusted either.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Disconnected {};

struct Reply {
  std::string bytes;

  void status(std::string_view text);
  void error(std::string_view text);
  void integer(size_t number) { header(':', number); }
  void array(size_t length) { header('*', length); }
  void bulk(std::string_view value);
  void null() { bytes += "$-1\r\n"; }
  // For an array whose length is known only once its items, which begin at `offset`, are written.
  void array_at(size_t offset, size_t length);

 private:
  void header(char type, size_t number);
};

class Connection {
 public:
  using Request = std::vector<std::string_view>;

  explicit Connection(int socket) : socket_(socket) {}

  // The next request, valid until the following call. Replies are sent when it has to wait for input, so a lone
  // request costs one read and one write, and pipelined ones share theirs.
  const Request& next();
  // Sends the error and waits for the client to hang up: closing on unread input would reset the connection, and the
  // client might never see the error.
  void refuse(std::string_view error);

  Reply reply;
  size_t max_request_bytes = kMaxRequestBytes;

 private:
  void flush();
  void need(size_t bytes);
  char take();
  void take_line_end();
  size_t take_length(char type, size_t max);

  int socket_;
  std::vector<char> input_ = std::vector<char>(16 << 10);
  size_t start_ = 0;   // of the current request in input_
  size_t parsed_ = 0;  // counted from start_, which moves when the buffer is compacted
  size_t end_ = 0;
  std::vector<std::pair<size_t, size_t>> spans_;
  Request request_;
};
