package testbed;

import java.util.List;
import java.util.function.UnaryOperator;

/** An engine inside the YCSB process, shared by all its threads. */
interface Store {
  /** Null when the key is missing. */
  byte[] get(String key);

  void put(String key, byte[] value);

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

  /** Up to count values in key order, from the first key that is not below start. Null if the engine has no order. */
  List<byte[]> scan(String start, int count);

  void close();
}
