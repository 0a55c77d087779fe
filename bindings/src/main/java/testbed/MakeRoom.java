package testbed;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.measurements.Measurements;

/**
 * Comes before a phase on somebody else's server, and fails if the phase would write over their records or have them
 * evicted. A run, which has room.inserts, also fails if the records are not its load's, or are missing without
 * room.refills=true. With room.replace=true it deletes the records that are in the way. It extends the workload to
 * build the same keys.
 */
public final class MakeRoom extends KeyedWorkload {
  private static final int KEYS_AT_ONCE = 200;

  private final AtomicLong ownKeys = new AtomicLong();
  private final List<DB> connections = new ArrayList<>();
  private Properties properties;
  private Set<String> fields;
  private Seal seal;
  private boolean replace;

  /** Its message says what stands in the way. */
  private static final class Obstacle extends Exception {
    private static final long serialVersionUID = 1;

    Obstacle(String message) {
      super(message);
    }
  }

  private interface Visit {
    void held(DB db, String key) throws Exception;
  }

  private MakeRoom() {}

  public static void main(String[] arguments) {
    Measurements.setProperties(new Properties()); // CoreWorkload's constructor needs them
    try {
      new MakeRoom().run(Arguments.properties(List.of(arguments)));
    } catch (Exception | LinkageError e) {
      Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
      String said = cause instanceof Obstacle ? cause.getMessage() : "cannot use the server: " + Foreign.words(cause);
      System.err.println("testbed: giving up: " + said.replaceAll("\\s+", " "));
      System.exit(1);
    }
    System.exit(0); // also ends any thread that a binding has left running
  }

  private void run(Properties given) throws Exception {
    properties = given;
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform"); // others take long to set up
    init(properties);
    fields = LongStream.range(0, fieldcount).mapToObj(number -> prefix() + number).collect(Collectors.toSet());
    seal = new Seal(properties);
    replace = isSet("room.replace");
    DB db = connection(0);
    if (properties.containsKey("room.inserts")) {
      beforeRun(db, number("room.inserts", "0"));
    } else if (db instanceof JdbcClient) {
      inTable((JdbcClient) db);
    } else {
      beforeLoad(db);
    }
    for (DB each : connections) {
      each.cleanup();
    }
  }

  /** All stay open to the end, since a binding's instances may share what one of them closes. */
  private DB connection(int number) throws Exception {
    if (number == connections.size()) {
      connections.add(Arguments.binding(properties));
      connections.get(number).init();
    }
    return connections.get(number);
  }

  private void inTable(JdbcClient db) throws SQLException, Obstacle {
    if (db.createAndFindRows(table)) {
      if (!replace) {
        throw new Obstacle("the table " + table + " has rows. Name another with -p table=NAME, or have it dropped "
            + "with --set replace=true");
      }
      db.recreate(table);
    }
  }

  private void beforeLoad(DB db) throws Exception {
    eachHeld(0, recordcount, (own, key) -> {
      if (!replace) {
        throw new Obstacle("the server already holds the key " + key + ". Use an empty server, or have the "
            + "workload's keys deleted with --set replace=true");
      }
      ownKeys.incrementAndGet();
    });
    refuseEviction(db, recordcount);
    if (ownKeys.get() > 0) {
      eachHeld(0, recordcount, (own, key) -> own.delete(table, key));
    }
  }

  private void beforeRun(DB db, long inserts) throws Exception {
    Ledger ledger = Ledger.of(properties);
    long samples = Math.min(ledger.records, number("verify.count", "1000"));
    for (long i = 0; i < samples; i++) {
      String key = buildKeyName(ledger.number(i * (ledger.records - 1) / Math.max(1, samples - 1)));
      Map<String, ByteIterator> record = read(db, key);
      if (!(record.isEmpty() && (isSet("room.refills") || ledger.unsureDeletes)) && !isOfThisLoad(key, record)) {
        throw new Obstacle("the server no longer holds this load: the record " + key + " is missing, damaged or "
            + "another load's. Load again");
      }
    }
    if (Mix.weight(properties, "DELETE") > 0 && !(db instanceof Binding)) {
      refuseWhatCannotDelete(db);
    }
    ownKeys.set(ledger.unsureDeletes ? 0 : ledger.records);
    AtomicLong leftOver = new AtomicLong();
    long reach = inserts == 0 ? 0 : Math.min(ledger.unsureInserts + inserts, mostKeys() - ledger.end);
    eachHeld(ledger.end, reach, (own, key) -> {
      Map<String, ByteIterator> record = read(own, key);
      if (!isOfAnEarlierRun(key, record)) {
        // replace=true was said of the load's keys. Here it covers only what another load's runs left.
        if (!(replace && record.containsKey(prefix() + 0) && record.keySet().stream().allMatch(this::isField))) {
          throw new Obstacle("the run's inserts could write over the key " + key + ", which is not this load's. "
              + "Remove it, insert less, or use an empty server");
        }
        leftOver.incrementAndGet();
      }
      ownKeys.incrementAndGet();
    });
    // An update may lengthen a value whose length varies.
    refuseEviction(db, inserts + (isSet("room.updates") && !lengths().equals("constant") ? ledger.records : 0));
    if (leftOver.get() > 0) {
      eachHeld(ledger.end, reach, (own, key) -> {
        if (!isOfAnEarlierRun(key, read(own, key))) {
          own.delete(table, key);
        }
      });
    }
  }

  /** It tries a key that the server does not have. */
  private void refuseWhatCannotDelete(DB db) throws Obstacle {
    String key = buildKeyName(0) + ChangingWorkload.MISSING;
    if (read(db, key).isEmpty() && Status.NOT_IMPLEMENTED.equals(db.delete(table, key))) {
      throw new Obstacle("the binding cannot delete. Choose a workload without deletes");
    }
  }

  private void refuseEviction(DB db, long records) throws Exception {
    if (isRedis(db)) {
      // At most: the allocator rounds up by a quarter, each field and key has its entry, and each client its buffers.
      double field = 1.25 * (number(FIELD_LENGTH_PROPERTY, FIELD_LENGTH_PROPERTY_DEFAULT) + prefix().length()) + 128;
      double record = fieldcount * field + 2 * buildKeyName(0).length() + 256;
      double bytes = records * record + number("room.connections", "1") * (2 * record + (128 << 10));
      boolean unbounded = records > 0 && lengths().equals("histogram");
      String danger = new RedisRoom((RespClient) db).eviction(unbounded ? Double.POSITIVE_INFINITY : bytes, ownKeys.get());
      if (danger != null) {
        throw new Obstacle(danger);
      }
    }
  }

  /** Tries every key of the range, on as many connections as the phase will have. */
  private void eachHeld(long first, long count, Visit visit) throws Exception {
    AtomicLong next = new AtomicLong(first);
    long end = first + count;
    int threads = (int) Math.min(number("threadcount", "1"), (count + KEYS_AT_ONCE - 1) / KEYS_AT_ONCE);
    ExecutorCompletionService<Void> workers = new ExecutorCompletionService<>(Executors.newCachedThreadPool());
    for (int i = 0; i < threads; i++) {
      DB db = connection(i);
      workers.submit(() -> {
        for (long from; (from = next.getAndAdd(KEYS_AT_ONCE)) < end; ) {
          LongStream numbers = LongStream.range(from, Math.min(from + KEYS_AT_ONCE, end));
          for (String key : held(db, numbers.mapToObj(this::buildKeyName).collect(Collectors.toList()))) {
            visit.held(db, key);
          }
        }
        return null;
      });
    }
    for (int i = 0; i < threads; i++) {
      workers.take().get();
    }
  }

  private List<String> held(DB db, List<String> keys) throws Exception {
    if (isRedis(db)) {
      return new RedisRoom((RespClient) db).existing(keys);
    }
    if (db instanceof JdbcClient) {
      return ((JdbcClient) db).existing(table, keys);
    }
    List<String> found = new ArrayList<>(keys);
    found.removeIf(key -> read(db, key).isEmpty());
    return found;
  }

  private Map<String, ByteIterator> read(DB db, String key) {
    return Foreign.record(db, table, key, fields);
  }

  private boolean isRedis(DB db) {
    return db instanceof RespClient && "redis".equals(properties.getProperty("resp.server"));
  }

  private boolean isOfAnEarlierRun(String key, Map<String, ByteIterator> record) {
    return isSet("room.inserted") && isOfThisLoad(key, record);
  }

  private boolean isOfThisLoad(String key, Map<String, ByteIterator> record) {
    long length = number(FIELD_LENGTH_PROPERTY, FIELD_LENGTH_PROPERTY_DEFAULT);
    return fields.stream().allMatch(field -> {
      ByteIterator value = record.get(field);
      return value != null && (!lengths().equals("constant") || value.bytesLeft() == length)
          && seal.read(key, field, value.toArray()).intact;
    });
  }

  private boolean isField(String name) {
    return name.replaceAll("\\d+$", "").equalsIgnoreCase(prefix().replaceAll("\\d+$", ""));
  }

  private String prefix() {
    return properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT);
  }

  private String lengths() {
    return properties.getProperty(FIELD_LENGTH_DISTRIBUTION_PROPERTY, "constant");
  }

  private boolean isSet(String property) {
    return Boolean.parseBoolean(properties.getProperty(property));
  }

  private long number(String property, String fallback) {
    return Long.parseLong(properties.getProperty(property, fallback));
  }
}
