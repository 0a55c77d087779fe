package testbed;

import java.util.Map;

/** A store whose engine is a java.util.Map. */
abstract class MapStore implements Store {
  private final Map<String, byte[]> records;

  MapStore(Map<String, byte[]> records) {
    this.records = records;
  }

  @Override
  public byte[] get(String key) {
    return records.get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    records.put(key, value);
  }

  @Override
  public boolean remove(String key) {
    return records.remove(key) != null;
  }
}
