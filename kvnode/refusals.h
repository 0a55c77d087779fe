// The limits that kvnode puts on every engine alike, however it is reached.
#pragma once

#include "record.h"

struct BadRequest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check_key(Bytes key, size_t prefix_bytes = 0) {
  size_t most = 511 - prefix_bytes;  // LMDB's limit
  if (key.empty() || key.size() > most) throw BadRequest("a key must have 1 to " + std::to_string(most) + " bytes");
}

inline void check_batch(Bytes batch) try {
  record::each_field(batch, [](Bytes key, Bytes value) {
    check_key(key);
    record::each_field(value, [](Bytes, Bytes) {});
  });
} catch (const EngineError&) {
  throw BadRequest("a batch must be a record whose fields are records");
}

inline void check_reply_size(Bytes reply) {
  if (reply.size() > 256 << 20) throw BadRequest("reply too large");
}
