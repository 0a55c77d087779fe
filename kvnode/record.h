// A stored record is its fields one after another: name, value, each preceded by its length as a base-128 varint.
#pragma once

#include "engine.h"

namespace record {

inline void append_part(std::string& record, Bytes part) {
  size_t length = part.size();
  for (; length >= 0x80; length >>= 7) record += static_cast<char>(length | 0x80);
  record += static_cast<char>(length);
  record += part;
}

inline void append(std::string& record, Bytes name, Bytes value) {
  append_part(record, name);
  append_part(record, value);
}

inline Bytes take_part(Bytes& rest) {
  size_t length = 0;
  for (int shift = 0; shift < 32 && !rest.empty(); shift += 7) {
    auto byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    length |= static_cast<size_t>(byte & 0x7f) << shift;
    if (byte & 0x80) continue;
    if (length > rest.size()) break;
    Bytes part = rest.substr(0, length);
    rest.remove_prefix(length);
    return part;
  }
  throw EngineError("a stored value is not a kvnode record");
}

template <typename Visit>
void each_field(Bytes record, Visit visit) {
  while (!record.empty()) {
    Bytes name = take_part(record);
    visit(name, take_part(record));
  }
}

}  // namespace record
