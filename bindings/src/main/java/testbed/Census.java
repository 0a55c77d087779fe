package testbed;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.measurements.Measurements;

/**
 * Asks the system for the keys that the ledger is unsure of, and writes one that is sure to keys.after. It only reads.
 * It gives up after a stall of census.stall_s.
 */
public final class Census extends KeyedWorkload {
  /** Threads and clients leave far fewer numbers unused between two inserts. */
  private static final long LONGEST_GAP = 10_000;
  /** Beyond the ledger's end, probes are this share of their distance from it apart. */
  private static final long PROBES_OF_A_DISTANCE = 2000;

  private final Bits found = new Bits();
  private final AtomicLong newest = new AtomicLong();
  private Ledger ledger;
  private Bindings bindings;
  private Set<String> fields;
  private Seal seal; // only on somebody else's server
  private Watchdog watchdog;
  private long stallSeconds;
  private volatile boolean foundAny;

  private Census() {}

  public static void main(String[] arguments) {
    Measurements.setProperties(new Properties()); // CoreWorkload's constructor needs them
    try {
      new Census().run(Arguments.properties(List.of(arguments)));
    } catch (Exception | LinkageError e) {
      String why = Foreign.words(e).replaceAll("\\s+", " ");
      System.err.println("testbed: giving up: cannot find which records an earlier run left: " + why);
      System.exit(1);
    }
    System.exit(0); // also ends any thread that a binding has left running
  }

  private void run(Properties properties) throws Exception {
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform"); // others take long to set up
    init(properties);
    String prefix = properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT);
    fields = LongStream.range(0, fieldcount).mapToObj(number -> prefix + number).collect(Collectors.toSet());
    seal = properties.containsKey("contents.salt") ? new Seal(properties) : null;
    ledger = Ledger.of(properties);
    stallSeconds = Long.parseLong(properties.getProperty("census.stall_s"));
    bindings = Bindings.open(properties);
    watchdog = new Watchdog(stallSeconds);
    newest.set(ledger.end - 1);
    if (ledger.unsureDeletes) {
      askForEach(0, ledger.end);
    }
    findInserts(Math.min(ledger.end + ledger.unsureInserts, mostKeys()));
    if (ledger.unsureDeletes && ledger.records > 0 && !foundAny) { // some bindings say "missing" for "no connection"
      throw new IllegalStateException("the system has none of them. Check that it is up, or load again");
    }
    watchdog.allow(Integer.MAX_VALUE);
    bindings.close();
    long end = newest.get() + 1;
    Ledger.write(Path.of(properties.getProperty(Ledger.AFTER)), end, LongStream.range(0, end).filter(
        number -> !(number < ledger.end && !ledger.unsureDeletes ? ledger.holds(number) : found.has(number))));
  }

  /** The limit may be far off, and a queue may have deleted all of its first inserts. So it probes first. */
  private void findInserts(long limit) throws Exception {
    for (long number = ledger.end; number < limit; number += 1 + (number - ledger.end) / PROBES_OF_A_DISTANCE) {
      ask(bindings.all.get(0), number);
    }
    for (long from = ledger.end, to; from < (to = Math.min(newest.get() + 1 + LONGEST_GAP, limit)); from = to) {
      askForEach(from, to);
    }
  }

  private void askForEach(long from, long to) throws Exception {
    AtomicLong next = new AtomicLong(from);
    bindings.inThreads(db -> {
      for (long number; (number = next.getAndIncrement()) < to; ) {
        if (number >= ledger.end || ledger.holds(number)) {
          ask(db, number);
        }
      }
    }, () -> {});
  }

  private void ask(DB db, long number) {
    String key = buildKeyName(number);
    Map<String, ByteIterator> record = read(db, key);
    if (!record.isEmpty() && (seal == null || isOfThisLoad(key, record))) {
      found.add(number);
      foundAny = true;
      newest.accumulateAndGet(number, Math::max);
    }
    watchdog.allow(stallSeconds);
  }

  private Map<String, ByteIterator> read(DB db, String key) {
    if (db instanceof Foreign) {
      return Foreign.record(db, table, key, fields);
    }
    Map<String, ByteIterator> record = new HashMap<>();
    Status status = db.read(table, key, null, record);
    if (!status.isOk() && !Status.NOT_FOUND.equals(status)) {
      throw new IllegalStateException("the read of " + key + " ended with " + status.getName());
    }
    return record;
  }

  /** Or a later run would delete a record of somebody else's. */
  private boolean isOfThisLoad(String key, Map<String, ByteIterator> record) {
    return fields.stream().allMatch(
        field -> record.containsKey(field) && seal.read(key, field, record.get(field).toArray()).intact);
  }
}
