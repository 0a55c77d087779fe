package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;

/** kvnode's record format: each field's name and value, each preceded by its length as a base-128 varint. */
final class Records {
  private Records() {}

  static byte[] encode(Map<String, ByteIterator> fields) {
    byte[][] parts = new byte[2 * fields.size()][];
    int count = 0;
    for (Map.Entry<String, ByteIterator> field : fields.entrySet()) {
      parts[count++] = field.getKey().getBytes(UTF_8);
      parts[count++] = field.getValue().toArray();
    }
    int size = 0;
    for (byte[] part : parts) {
      size += partSize(part.length);
    }
    ByteBuffer record = ByteBuffer.allocate(size);
    for (byte[] part : parts) {
      int length = part.length;
      for (; length >= 0x80; length >>= 7) {
        record.put((byte) (length | 0x80));
      }
      record.put((byte) length).put(part);
    }
    return record.array();
  }

  /** Adds the wanted fields to the map, or all of them for null. The values share the record's bytes. */
  static <M extends Map<String, ByteIterator>> M decode(byte[] record, Set<String> wanted, M fields) {
    ByteBuffer rest = ByteBuffer.wrap(record);
    while (rest.hasRemaining()) {
      int length = skipPart(rest);
      String name = new String(record, rest.position() - length, length, UTF_8);
      length = skipPart(rest);
      if (wanted == null || wanted.contains(name)) {
        fields.put(name, new ByteArrayByteIterator(record, rest.position() - length, length));
      }
    }
    return fields;
  }

  /** The stored size of a name or value of this length. */
  static int partSize(int length) {
    int size = length + 1;
    for (; length >= 0x80; length >>= 7) {
      size++;
    }
    return size;
  }

  private static int skipPart(ByteBuffer rest) {
    int length = 0;
    for (int shift = 0, next = -1; next < 0; shift += 7) {
      next = rest.get();
      length |= (next & 0x7f) << shift;
    }
    rest.position(rest.position() + length);
    return length;
  }
}
