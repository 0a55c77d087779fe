package testbed;

import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import site.ycsb.DB;
import site.ycsb.measurements.Measurements;

/**
 * CoreWorkload at a target rate, with the client's oversleep left out of intended latency.
 *
 * <p>YCSB times an operation from when it was due, though a thread that sleeps until then wakes late. That lateness is
 * measured here and taken off, also for the operations that queue up behind it. Waiting for the system still counts.
 *
 * <p>With pace.forgive_s, overdue requests are dropped for that long, so that a JVM that is still compiling leaves no
 * backlog.
 */
public final class PacedWorkload extends CheckedWorkload {
  /** Anything longer is not the timer's doing: a garbage collection, say, which may be an in-process store's own. */
  private static final long LONGEST_OVERSLEEP_NS = 1_000_000;

  private final Measurements measurements = Measurements.getMeasurements();
  private final AtomicLong firstRequestAt = new AtomicLong();

  private final class Pace {
    private final long tick;
    private final long forgiveFor;
    private long dropped;
    private long freeSince = System.nanoTime();
    private long oversleep;

    Pace(Properties properties, int threads) {
      tick = Math.max((long) (1e9 * threads / Double.parseDouble(properties.getProperty("target", "1"))), 1);
      forgiveFor = (long) (1e9 * Double.parseDouble(properties.getProperty("pace.forgive_s", "0")));
    }

    /** YCSB keeps to its first timetable, so once requests have been dropped the waiting is done here. */
    private long awaitTurn() {
      long due = measurements.getIntendedtartTimeNs();
      if (forgiveFor == 0) {
        return due;
      }
      long now = System.nanoTime();
      if (firstRequestAt.get() == 0) {
        firstRequestAt.compareAndSet(0, now);
      }
      // 1, and then 0. A branch that turned here would have the JVM compile it all again.
      long forgives = (now - firstRequestAt.get() - forgiveFor) >>> 63;
      // Whole ticks, so that the threads stay spread out.
      dropped += forgives * (Math.max(now - due - dropped, 0) / tick * tick);
      due += dropped;
      for (long early; (early = due - System.nanoTime()) > 0; ) {
        LockSupport.parkNanos(early);
      }
      return due;
    }

    void begin() {
      long due = awaitTurn();
      long late = System.nanoTime() - due;
      boolean slept = freeSince - due < 0;
      oversleep = Math.min(late, slept ? LONGEST_OVERSLEEP_NS : oversleep);
      measurements.setIntendedStartTimeNs(due + oversleep);
    }

    void end() {
      freeSince = System.nanoTime();
    }
  }

  @Override
  public Object initThread(Properties properties, int thread, int threads) {
    super.initThread(properties, thread, threads);
    return new Pace(properties, threads);
  }

  @Override
  public boolean doInsert(DB db, Object state) {
    Pace pace = (Pace) state;
    pace.begin();
    boolean goesOn = super.doInsert(db, null);
    pace.end();
    return goesOn;
  }

  @Override
  public boolean doTransaction(DB db, Object state) {
    Pace pace = (Pace) state;
    pace.begin();
    boolean goesOn = super.doTransaction(db, null);
    pace.end();
    return goesOn;
  }
}
