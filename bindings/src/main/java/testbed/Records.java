package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;

/** kvnode's record format: each field's name and value, each preceded by its length as a base-128 varint. */
final class Records {
  private Records() {}

  static byte[] encode(Map<String, ByteIterator> fields) {
    return encode(fields, ByteIterator::toArray);
  }

  /** A batch is laid out as a record, with keys for names. */
  static byte[] encodeBatch(Map<String, byte[]> records) {
    return encode(records, record -> record);
  }

  private static <V> byte[] encode(Map<String, V> fields, Function<V, byte[]> bytes) {
    byte[][] parts = new byte[2 * fields.size()][];
    int count = 0;
    for (Map.Entry<String, V> field : fields.entrySet()) {
      parts[count++] = field.getKey().getBytes(UTF_8);
      parts[count++] = bytes.apply(field.getValue());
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

  /** Each of the names or values in turn. */
  static List<byte[]> parts(byte[] record) {
    List<byte[]> parts = new ArrayList<>();
    for (ByteBuffer rest = ByteBuffer.wrap(record); rest.hasRemaining(); ) {
      int length = skipPart(rest);
      parts.add(Arrays.copyOfRange(record, rest.position() - length, rest.position()));
    }
    return parts;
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
