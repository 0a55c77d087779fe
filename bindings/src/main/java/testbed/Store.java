package testbed;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** An engine inside the YCSB process, which all its threads use at once. */
interface Store {
  /** Null when the key is missing. */
  byte[] get(String key);

  void put(String key, byte[] value);

  /** In one transaction or write batch. */
  default void putAll(Map<String, byte[]> records) {
    throw new UnsupportedOperationException("this store has no batches");
  }

  /** False when the key is missing. No other thread writes the key meanwhile. */
  default boolean update(String key, UnaryOperator<byte[]> change) {
    byte[] value = get(key);
    if (value != null) {
      put(key, change.apply(value));
    }
    return value != null;
  }

  /** False when the key was missing. */
  boolean remove(String key);

  /**
   * Adds up to count values, which is at least 1, to the empty list. It begins at the first key that is not below
   * start, or for null at the near end. Going backward, start is null or a key that exists. Returns the last one's key
   * if there were count, and otherwise null.
   *
   * @throws UnsupportedOperationException if the engine has no order
   */
  String scan(String start, int count, boolean backward, List<byte[]> values);

  void close();
}
