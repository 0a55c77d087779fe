package testbed;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import site.ycsb.DBException;

/** With writebatch=N, holds a thread's inserts back until there are N, and then has them written together. */
final class Batch {
  interface Writer {
    /** By key, in the order of the inserts. */
    void write(Map<String, byte[]> records) throws Exception;
  }

  private final Map<String, byte[]> held = new LinkedHashMap<>();
  private final int size;
  private final Writer writer;

  private Batch(int size, Writer writer) {
    this.size = size;
    this.writer = writer;
  }

  /** Null unless the workload asks for one. */
  static Batch of(Properties properties, Writer writer) {
    int size = Integer.parseInt(properties.getProperty("writebatch", "1"));
    return size > 1 ? new Batch(size, writer) : null;
  }

  void add(String key, byte[] record) throws Exception {
    held.put(key, record);
    if (held.size() == size) {
      flush();
    }
  }

  /** Writes the last, shorter batch. */
  void finish() throws DBException {
    try {
      flush();
    } catch (Exception e) {
      throw new DBException("cannot write the last batch: " + e, e);
    }
  }

  private void flush() throws Exception {
    try {
      if (!held.isEmpty()) {
        writer.write(held);
      }
    } finally {
      held.clear();
    }
  }
}
