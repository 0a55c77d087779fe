package testbed;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import site.ycsb.DBException;

/** With writebatch=N, holds a thread's inserts back until there are N, and then has them written together. */
final class Batch {
  /** A property. With it the last, shorter batch is written, and timed, as part of the thread's last insert. */
  static final String INSERTS_OF_THE_THREAD = "writebatch.inserts";

  interface Writer {
    /** By key, in the order of the inserts. */
    void write(Map<String, byte[]> records) throws Exception;
  }

  private final Map<String, byte[]> held = new LinkedHashMap<>();
  private final int size;
  private final Writer writer;
  private long insertsLeft;

  private Batch(int size, long inserts, Writer writer) {
    this.size = size;
    this.insertsLeft = inserts;
    this.writer = writer;
  }

  /** Null unless the workload asks for one. */
  static Batch of(Properties properties, Writer writer) {
    int size = Integer.parseInt(properties.getProperty("writebatch", "1"));
    long inserts = Long.parseLong(properties.getProperty(INSERTS_OF_THE_THREAD, "0"));
    return size > 1 ? new Batch(size, inserts, writer) : null;
  }

  void add(String key, byte[] record) throws Exception {
    held.put(key, record);
    if (--insertsLeft == 0 || held.size() == size) {
      flush();
    }
  }

  /** Writes what is still held. */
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
