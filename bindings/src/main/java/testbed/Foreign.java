package testbed;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** A binding that is not the test-bed's. These differ in how they say that a key is missing. */
final class Foreign extends Forwarding {
  private static final long TIME_OUT_S = 5; // a slower failure is no binding's word for a missing key
  private static volatile boolean returnsFields;

  private final DB binding;

  private static final class NoAnswer extends RuntimeException {
    private static final long serialVersionUID = 1;

    NoAnswer(long seconds) {
      super("a read failed after " + seconds + " s. Check that it is up, and the binding's properties that name it");
    }
  }

  Foreign(DB binding) {
    super(binding);
    this.binding = binding;
  }

  @Override
  public void init() throws DBException {
    binding.init();
  }

  /**
   * YCSB's memcached binding answers a missing key with OK and no fields, which would count as a fast read. Its JDBC
   * binding answers every key so, when it is asked for all fields.
   */
  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    Status status = binding.read(table, key, fields, result);
    if (result.isEmpty()) {
      return returnsFields && Status.OK.equals(status) ? Status.NOT_FOUND : status;
    }
    if (!returnsFields) {
      returnsFields = true;
    }
    return status;
  }

  /** Empty for a missing key, whether the binding answers that with NOT_FOUND, OK, ERROR or an exception. */
  static Map<String, ByteIterator> record(DB given, String table, String key, Set<String> fields) {
    DB db = given instanceof Foreign ? ((Foreign) given).binding : given;
    // SQL databases change the case of column names.
    Map<String, ByteIterator> record = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    long began = System.nanoTime();
    Status status;
    try {
      status = db.read(table, key, null, record);
      if (Status.OK.equals(status) && record.isEmpty()) {
        status = db.read(table, key, fields, record);
      }
    } catch (NullPointerException e) { // from YCSB's RocksDB binding
      status = Status.NOT_FOUND;
    }
    long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
    if (seconds >= TIME_OUT_S && !Status.OK.equals(status) && !Status.NOT_FOUND.equals(status)) {
      throw new NoAnswer(seconds);
    }
    return record;
  }

  /** One read, which ends with NOT_FOUND in whichever way the binding says that. */
  static Status readWhatMayBeMissing(
      DB db, String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    if (db instanceof Binding) {
      return db.read(table, key, fields, result);
    }
    try {
      Status status = db.read(table, key, fields, result);
      return result.isEmpty() && (Status.OK.equals(status) || Status.ERROR.equals(status)) ? Status.NOT_FOUND : status;
    } catch (NullPointerException e) { // from YCSB's RocksDB binding
      return Status.NOT_FOUND;
    }
  }

  /** For a message. */
  static String words(Throwable failure) {
    return failure instanceof NoAnswer ? failure.getMessage() : failure.toString();
  }
}
