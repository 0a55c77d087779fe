package testbed;

import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.WorkloadException;
import site.ycsb.measurements.Measurements;
import site.ycsb.workloads.CoreWorkload;

/** Reads back an even sample of a load. It extends CoreWorkload to build keys with YCSB's own code. */
public final class Verify extends CoreWorkload {
  private final Properties properties = new Properties();
  private final Set<String> fields = new HashSet<>();
  private long checked;
  private long missing;
  private long wrong;
  private long errors;
  private String firstBad;

  private Verify() {}

  public static void main(String[] arguments) {
    Measurements.setProperties(new Properties()); // CoreWorkload's constructor needs them
    Verify verify = new Verify();
    try {
      verify.configure(arguments);
      verify.run();
    } catch (Exception | LinkageError e) {
      System.err.println("testbed: verify failed: " + e);
      verify.errors++;
    }
    System.out.println(verify.json());
    // Also ends any thread that an engine has left running.
    System.exit(verify.missing + verify.wrong + verify.errors == 0 ? 0 : 1);
  }

  private void configure(String[] arguments) throws IOException, WorkloadException {
    properties.putAll(Arguments.properties(List.of(arguments)));
    // No request is drawn here, and other distributions take long to set up or need an operation count.
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform");
    init(properties);
    for (long i = 0; i < fieldcount; i++) {
      fields.add(properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT) + i);
    }
  }

  private void run() throws Exception {
    long first = number(INSERT_START_PROPERTY, INSERT_START_PROPERTY_DEFAULT);
    // As in YCSB's load, which inserts recordcount keys even when it starts above zero.
    long loaded = number(INSERT_COUNT_PROPERTY, properties.getProperty("recordcount", "0"));
    if (loaded < 1) {
      throw new IllegalArgumentException("recordcount must be at least 1");
    }
    long samples = Math.min(loaded, Math.max(2, number("verify.count", "1000")));
    DB db = Arguments.binding(properties);
    db.init();
    for (long i = 0; i < samples; i++) {
      check(db, buildKeyName(first + i * (loaded - 1) / Math.max(1, samples - 1)));
    }
    db.cleanup();
  }

  private void check(DB db, String key) {
    Map<String, ByteIterator> record = new HashMap<>();
    // Null means every field, but YCSB's JDBC binding answers it with none.
    Status status = db.read(table, key, new HashSet<>(fields), record);
    checked++;
    if (Status.NOT_FOUND.equals(status)) {
      missing++;
    } else if (status == null || !status.isOk()) {
      errors++;
    } else if (!isWhole(record)) {
      wrong++;
    } else {
      return;
    }
    if (firstBad == null) {
      firstBad = key;
    }
  }

  private boolean isWhole(Map<String, ByteIterator> record) {
    // SQL databases change the case of column names.
    Map<String, ByteIterator> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    values.putAll(record);
    boolean constant = properties.getProperty(FIELD_LENGTH_DISTRIBUTION_PROPERTY, "constant").equals("constant");
    long length = number(FIELD_LENGTH_PROPERTY, FIELD_LENGTH_PROPERTY_DEFAULT);
    for (String field : fields) {
      ByteIterator value = values.get(field);
      if (value == null || (constant && value.bytesLeft() != length)) {
        return false;
      }
    }
    return true;
  }

  private long number(String property, String fallback) {
    return Long.parseLong(properties.getProperty(property, fallback));
  }

  private String json() {
    return "{\"checked\":" + checked + ",\"missing\":" + missing + ",\"wrong\":" + wrong + ",\"errors\":" + errors
        + ",\"first_bad\":" + (firstBad == null ? "null" : '"' + firstBad + '"') + "}";
  }
}
