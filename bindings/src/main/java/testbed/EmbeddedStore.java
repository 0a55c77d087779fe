package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** One binding's way to the embedded engine. Keys and values pass through its buffer, so threads cannot share one. */
final class EmbeddedStore implements Store {
  private static final byte[] NOTHING = {};

  private ByteBuffer buffer = ByteBuffer.allocateDirect(64 << 10);
  private long address = Embedded.address(buffer);

  /** Puts a key and a value in the buffer, and returns the key's size. */
  private int pass(String key, byte[] value) {
    byte[] name = key.getBytes(UTF_8);
    int size = name.length + value.length;
    if (size > buffer.capacity()) {
      buffer = ByteBuffer.allocateDirect(size + size / 8); // the next may be a little larger
      address = Embedded.address(buffer);
    }
    buffer.clear().put(name).put(value);
    return name.length;
  }

  private byte[] get(String key, boolean ofAnUpdate) {
    int keyBytes = pass(key, NOTHING);
    int room = buffer.remaining();
    int size = Embedded.get(address, keyBytes, room, ofAnUpdate);
    if (size < 0) {
      return null;
    }
    if (size > room) {
      return Embedded.held();
    }
    byte[] value = new byte[size];
    buffer.get(value);
    return value;
  }

  private void put(String key, byte[] value, boolean ofAnUpdate) {
    int keyBytes = pass(key, value);
    Embedded.put(address, keyBytes, value.length, ofAnUpdate);
  }

  @Override
  public byte[] get(String key) {
    return get(key, false);
  }

  @Override
  public void put(String key, byte[] value) {
    put(key, value, false);
  }

  @Override
  public void putAll(Map<String, byte[]> records) {
    byte[] batch = Records.encodeBatch(records);
    pass("", batch);
    Embedded.putAll(address, batch.length);
  }

  @Override
  public boolean update(String key, UnaryOperator<byte[]> change) {
    byte[] value = get(key, true);
    if (value != null) {
      put(key, change.apply(value), true);
    }
    return value != null;
  }

  @Override
  public boolean remove(String key) {
    int keyBytes = pass(key, NOTHING);
    return Embedded.erase(address, keyBytes);
  }

  @Override
  public String scan(String start, int count, boolean backward, List<byte[]> values) {
    int keyBytes = start == null ? -1 : pass(start, NOTHING);
    values.addAll(Records.parts(Embedded.scan(address, keyBytes, count, backward)));
    return values.size() > count ? new String(values.remove(count), UTF_8) : null;
  }

  /** The engine outlasts its bindings. */
  @Override
  public void close() {}
}
