package testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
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

/**
 * Reads back an even sample of the ledger's records, unless verify.load is false, and the keys in contents.journal. It extends
 * the workload to build the same keys.
 *
 * <p>It gives up if the first answer, or closing, takes verify.open_s, or a later answer takes verify.read_s.
 */
public final class Verify extends KeyedWorkload {
  private static final String FOR_GOOD = "1000000000";

  private final Properties properties = new Properties();
  private final Set<String> fields = new HashSet<>();
  private Seal seal;
  private Watchdog watchdog;
  private Set<String> otherClients;
  private long checked;
  private long missing;
  private long wrong;
  private long errors;
  private long stale;
  private long deletes;
  private long undeleted;
  private long lostWrites;
  private long missingWritten;
  private long opening;
  private Double firstAnswerSeconds;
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
    System.exit(verify.missing + verify.wrong + verify.errors + verify.stale + verify.undeleted == 0 ? 0 : 1);
  }

  private void configure(String[] arguments) throws IOException, WorkloadException {
    properties.putAll(Arguments.properties(List.of(arguments)));
    // No request is drawn here, and other distributions take long to set up or need an operation count.
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform");
    init(properties);
    for (long i = 0; i < fieldcount; i++) {
      fields.add(properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT) + i);
    }
    seal = new Seal(properties);
    otherClients = new HashSet<>(List.of(properties.getProperty("contents.others", "").split(",")));
  }

  private void run() throws Exception {
    long first = number(INSERT_START_PROPERTY, INSERT_START_PROPERTY_DEFAULT);
    if (number("recordcount", "0") < 1) {
      throw new IllegalArgumentException("recordcount must be at least 1");
    }
    Share share = new Share(properties);
    // As in YCSB's load, which inserts recordcount keys even when it starts above zero.
    long loaded = number(INSERT_COUNT_PROPERTY, Long.toString(share.records));
    boolean ofTheLoad = Boolean.parseBoolean(properties.getProperty("verify.load", "true"));
    long samples = ofTheLoad ? Math.min(loaded, Math.max(2, number("verify.count", "1000"))) : 0;
    String journal = properties.getProperty("contents.journal");
    Map<String, Map<Long, Write>> written = journal == null ? Map.of() : Journal.read(Path.of(journal));
    watchdog = new Watchdog(number("verify.open_s", FOR_GOOD));
    opening = System.nanoTime();
    DB db = Arguments.binding(properties);
    db.init();
    for (long i = 0; i < samples; i++) {
      String key = buildKeyName(share.number(first + i * (loaded - 1) / Math.max(1, samples - 1)));
      if (!written.containsKey(key)) {
        check(db, key, List.of());
      }
    }
    written.forEach((key, writes) -> check(db, key, writes.values()));
    watchdog.allow(number("verify.open_s", FOR_GOOD));
    db.cleanup();
  }

  private void check(DB db, String key, Collection<Write> writes) {
    Map<String, ByteIterator> record = new HashMap<>();
    // Null means every field, but YCSB's JDBC binding answers it with none.
    Status status = writes.stream().anyMatch(Write::isDelete)
        ? Foreign.readWhatMayBeMissing(db, table, key, new HashSet<>(fields), record)
        : db.read(table, key, new HashSet<>(fields), record);
    checked++;
    if (Status.OK.equals(status) && record.isEmpty()) {
      status = Status.NOT_FOUND; // as YCSB's memcached binding says it
    }
    boolean found = status != null && status.isOk();
    if (firstAnswerSeconds == null && (found || Status.NOT_FOUND.equals(status))) {
      firstAnswerSeconds = (System.nanoTime() - opening) / 1e9;
    }
    if (firstAnswerSeconds != null) {
      watchdog.allow(number("verify.read_s", FOR_GOOD));
    }
    Map<String, Seal.Reading> values = found ? wholeValues(key, record) : null;
    Write delete = writes.stream().filter(Write::isDelete).max(Comparator.comparing(each -> each.began)).orElse(null);
    List<Write> since = new ArrayList<>(writes); // only a trace writes a key again once it is deleted
    since.removeIf(write -> delete != null && !write.follows(delete));
    deletes += delete != null && delete.isAcknowledged() ? 1 : 0;
    if (delete != null && Status.NOT_FOUND.equals(status) && since.stream().noneMatch(Write::isAcknowledged)) {
      return;
    } else if (Status.NOT_FOUND.equals(status)) {
      missing++;
      missingWritten += writes.isEmpty() ? 0 : 1;
      lostWrites += since.stream().filter(Write::isAcknowledged).count();
    } else if (!found) {
      errors++;
    } else if (values == null) {
      wrong++;
    } else if (delete != null && delete.isAcknowledged() && since.stream().noneMatch(write -> left(write, values))) {
      undeleted++;
      lostWrites += 1 + countLost(values, writes);
    } else {
      int lost = countLost(values, writes);
      if (lost == 0) {
        return;
      }
      stale++;
      lostWrites += lost;
    }
    if (firstBad == null) {
      firstBad = key;
    }
  }

  private static boolean left(Write write, Map<String, Seal.Reading> values) {
    return write.checks.entrySet().stream().anyMatch(check -> values.get(check.getKey()).check == check.getValue());
  }

  /** By field. Null if one is missing, of another length or damaged. */
  private Map<String, Seal.Reading> wholeValues(String key, Map<String, ByteIterator> record) {
    // SQL databases change the case of column names.
    Map<String, ByteIterator> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    values.putAll(record);
    boolean constant = properties.getProperty(FIELD_LENGTH_DISTRIBUTION_PROPERTY, "constant").equals("constant");
    long length = number(FIELD_LENGTH_PROPERTY, FIELD_LENGTH_PROPERTY_DEFAULT);
    Map<String, Seal.Reading> readings = new HashMap<>();
    for (String field : fields) {
      ByteIterator value = values.get(field);
      if (value == null || (constant && value.bytesLeft() != length)) {
        return null;
      }
      readings.put(field, seal.read(key, field, value.toArray()));
    }
    return readings.values().stream().allMatch(reading -> reading.intact) ? readings : null;
  }

  /** The acknowledged writes that should have replaced one of the values. */
  private int countLost(Map<String, Seal.Reading> values, Collection<Write> writes) {
    Set<Write> lost = new HashSet<>();
    values.forEach((field, value) -> {
      if (otherClients.contains(Integer.toString(value.writer))) {
        return; // nothing orders two hosts' writes
      }
      Write kept = null; // stays so if the value is older than the journal
      for (Write write : writes) {
        boolean matches = Integer.valueOf(value.check).equals(write.checks.get(field));
        if (matches && (kept == null || !kept.follows(write))) {
          kept = write;
        }
      }
      for (Write write : writes) {
        if (write.isAcknowledged() && write.checks.containsKey(field) && (kept == null || write.follows(kept))) {
          lost.add(write);
        }
      }
    });
    return lost.size();
  }

  private long number(String property, String fallback) {
    return Long.parseLong(properties.getProperty(property, fallback));
  }

  private static String quoted(String key) {
    return key == null ? "null" : '"' + key.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  private String json() {
    String ofTheJournal = !properties.containsKey("contents.journal") ? ""
        : ",\"stale\":" + stale + ",\"lost_writes\":" + lostWrites + ",\"missing_written\":" + missingWritten
            + ",\"first_answer_s\":" + firstAnswerSeconds
            + (deletes == 0 ? "" : ",\"deletes\":" + deletes + ",\"undeleted\":" + undeleted);
    return "{\"checked\":" + checked + ",\"missing\":" + missing + ",\"wrong\":" + wrong + ",\"errors\":" + errors
        + ",\"first_bad\":" + quoted(firstBad) + ofTheJournal + "}";
  }
}
