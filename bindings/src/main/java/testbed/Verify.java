package testbed;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.WorkloadException;
import site.ycsb.measurements.Measurements;
import site.ycsb.workloads.CoreWorkload;

/** Reads back an even sample of a load. It extends CoreWorkload to build keys with YCSB's own code. */
public final class Verify extends CoreWorkload {
  private static final String USAGE = "usage: testbed.Verify -db CLASS [-P file]... [-p key=value]...";

  private final Properties properties = new Properties();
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
    Properties overrides = new Properties();
    for (int i = 0; i < arguments.length; i += 2) {
      String option = i + 1 < arguments.length ? arguments[i] : "";
      if (option.equals("-P")) {
        try (InputStream file = new FileInputStream(arguments[i + 1])) {
          properties.load(file);
        }
      } else if (option.equals("-p") && arguments[i + 1].contains("=")) {
        String[] pair = arguments[i + 1].split("=", 2);
        overrides.setProperty(pair[0], pair[1]);
      } else if (option.equals("-db")) {
        overrides.setProperty("db", arguments[i + 1]);
      } else {
        throw new IllegalArgumentException(USAGE);
      }
    }
    properties.putAll(overrides);
    if (!properties.containsKey("db")) {
      throw new IllegalArgumentException(USAGE);
    }
    // No request is drawn here, and other distributions take long to set up or need an operation count.
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform");
    init(properties);
  }

  private void run() throws Exception {
    long first = number(INSERT_START_PROPERTY, INSERT_START_PROPERTY_DEFAULT);
    // As in YCSB's load, which inserts recordcount keys even when it starts above zero.
    long loaded = number(INSERT_COUNT_PROPERTY, properties.getProperty("recordcount", "0"));
    if (loaded < 1) {
      throw new IllegalArgumentException("recordcount must be at least 1");
    }
    long samples = Math.min(loaded, Math.max(2, number("verify.count", "1000")));
    DB db = Class.forName(properties.getProperty("db")).asSubclass(DB.class).getConstructor().newInstance();
    db.setProperties(properties);
    db.init();
    for (long i = 0; i < samples; i++) {
      check(db, buildKeyName(first + i * (loaded - 1) / Math.max(1, samples - 1)));
    }
    db.cleanup();
  }

  private void check(DB db, String key) {
    Map<String, ByteIterator> record = new HashMap<>();
    Status status = db.read(table, key, null, record);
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
    String prefix = properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT);
    boolean constant = properties.getProperty(FIELD_LENGTH_DISTRIBUTION_PROPERTY, "constant").equals("constant");
    long length = number(FIELD_LENGTH_PROPERTY, FIELD_LENGTH_PROPERTY_DEFAULT);
    for (long i = 0; i < fieldcount; i++) {
      ByteIterator value = record.get(prefix + i);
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
