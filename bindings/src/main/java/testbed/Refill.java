package testbed;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.measurements.Measurements;

/**
 * Inserts a load's records again, before a run on a server that keeps nothing across a restart. With
 * refill.only_missing=true it leaves those that the server still has. It gives up after a stall of refill.stall_s.
 */
public final class Refill extends CheckedWorkload {
  private final AtomicLong inserted = new AtomicLong();
  private boolean onlyMissing;
  private Watchdog watchdog;
  private long stallSeconds;

  private Refill() {}

  public static void main(String[] arguments) {
    Measurements.setProperties(new Properties()); // CoreWorkload's constructor needs them
    try {
      new Refill().run(Arguments.properties(List.of(arguments)));
    } catch (Exception | LinkageError e) {
      System.err.println("testbed: giving up: the refill failed: " + Foreign.words(e).replaceAll("\\s+", " "));
      System.exit(1);
    }
    System.exit(0); // also ends any thread that a binding has left running
  }

  private void run(Properties properties) throws Exception {
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform"); // others take long to set up
    init(properties);
    onlyMissing = Boolean.parseBoolean(properties.getProperty("refill.only_missing"));
    stallSeconds = Long.parseLong(properties.getProperty("refill.stall_s"));
    watchdog = new Watchdog(stallSeconds);
    AtomicLong left = new AtomicLong(recordcount);
    Bindings bindings = Bindings.open(properties);
    bindings.inThreads(db -> fill(db, left), () -> {});
    bindings.close();
    System.out.println("testbed: inserted " + inserted + " of the " + recordcount + " records again");
  }

  private void fill(DB db, AtomicLong left) {
    DB counted = new Forwarding(db) {
      @Override
      Status write(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
        if (onlyMissing && !Foreign.record(db, table, key, values.keySet()).isEmpty()) {
          return Status.OK;
        }
        Status status = send.get();
        if (status == null || !status.isOk()) {
          throw new IllegalStateException("the server answered the insert of " + key + " with " + status);
        }
        inserted.incrementAndGet();
        return status;
      }
    };
    while (left.getAndDecrement() > 0) {
      doInsert(counted, null);
      watchdog.allow(stallSeconds);
    }
  }
}
