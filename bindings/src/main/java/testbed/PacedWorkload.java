package testbed;

import java.util.Properties;
import site.ycsb.DB;
import site.ycsb.measurements.Measurements;

/**
 * CoreWorkload at a target rate, with the client's oversleep left out of intended latency.
 *
 * <p>YCSB times an operation from when it was due, though a thread that sleeps until then wakes late. That lateness is
 * measured here and taken off, also for the operations that queue up behind it. Waiting for the system still counts.
 */
public final class PacedWorkload extends CompressibleWorkload {
  /** Anything longer is not the timer's doing: a garbage collection, say, which may be an in-process store's own. */
  private static final long LONGEST_OVERSLEEP_NS = 1_000_000;

  private final Measurements measurements = Measurements.getMeasurements();

  private final class Pace {
    private long freeSince = System.nanoTime();
    private long oversleep;

    void begin() {
      long due = measurements.getIntendedtartTimeNs();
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
    return new Pace();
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
