#include "resp.h"

#include <sys/socket.h>

#include <cerrno>
#include <charconv>
#include <cstring>

namespace {
constexpr size_t kFlushBytes = 64 << 10;
}

void Reply::header(char type, size_t number) {
  char line[24] = {type};
  char* end = std::to_chars(line + 1, line + sizeof line - 2, number).ptr;
  *end++ = '\r';
  *end++ = '\n';
  bytes.append(line, end - line);
}

void Reply::status(std::string_view text) { bytes.append("+").append(text).append("\r\n"); }

void Reply::error(std::string_view text) {
  bytes += "-ERR ";
  for (char letter : text) bytes += letter == '\r' || letter == '\n' ? ' ' : letter;
  bytes += "\r\n";
}

void Reply::bulk(std::string_view value) {
  header('$', value.size());
  bytes.append(value).append("\r\n");
}

void Reply::array_at(size_t offset, size_t length) {
  Reply line;
  line.array(length);
  bytes.insert(offset, line.bytes);
}

void Connection::flush() {
  for (size_t sent = 0; sent < reply.bytes.size();) {
    ssize_t count = send(socket_, reply.bytes.data() + sent, reply.bytes.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw Disconnected();
    if (count > 0) sent += count;
  }
  reply.bytes.clear();
}

void Connection::need(size_t bytes) {
  if (parsed_ + bytes > max_request_bytes) throw ProtocolError("request too large");
  while (end_ - start_ < parsed_ + bytes) {
    flush();
    if (start_ > 0) {
      std::memmove(input_.data(), input_.data() + start_, end_ - start_);
      end_ -= std::exchange(start_, 0);
    }
    // The buffer grows with what has arrived, never with what a request announces.
    if (end_ == input_.size()) input_.resize(2 * end_);
    ssize_t count = recv(socket_, input_.data() + end_, input_.size() - end_, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) throw Disconnected();
    if (count > 0) end_ += count;
  }
}

inline char Connection::take() {
  if (start_ + parsed_ == end_) need(1);
  return input_[start_ + parsed_++];
}

inline void Connection::take_line_end() {
  if (take() != '\r' || take() != '\n') throw ProtocolError("expected CRLF");
}

size_t Connection::take_length(char type, size_t max) {
  if (take() != type) throw ProtocolError(std::string("expected '") + type + "'");
  size_t length = 0, digits = 0;
  for (char digit; (digit = take()) >= '0' && digit <= '9';) {
    length = 10 * length + (digit - '0');
    if (length > max || ++digits > 10) throw ProtocolError("request too large");
  }
  if (digits == 0) throw ProtocolError("expected a length");
  --parsed_;
  take_line_end();
  return length;
}

const Connection::Request& Connection::next() {
  if (reply.bytes.size() > kFlushBytes) flush();
  start_ += std::exchange(parsed_, 0);
  spans_.clear();
  size_t arguments = take_length('*', kMaxArguments);
  if (arguments == 0) throw ProtocolError("empty request");
  while (spans_.size() < arguments) {
    size_t length = take_length('$', kMaxRequestBytes);
    need(length + 2);
    spans_.emplace_back(parsed_, length);
    parsed_ += length;
    take_line_end();
  }
  request_.clear();
  for (auto [offset, length] : spans_) request_.emplace_back(input_.data() + start_ + offset, length);
  return request_;
}

void Connection::refuse(std::string_view error) {
  reply.error(error);
  flush();
  shutdown(socket_, SHUT_WR);
  while (recv(socket_, input_.data(), input_.size(), 0) > 0) {
  }
}
