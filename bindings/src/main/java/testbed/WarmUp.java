package testbed;

import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import site.ycsb.DB;
import site.ycsb.Status;

/** The warmup.reads untimed reads before a run. It stops early after warmup.seconds, and its count then shows that. */
final class WarmUp {
  private final WarmUpWorkload workload = new WarmUpWorkload();
  private final AtomicLong left = new AtomicLong();
  private final LongAdder finished = new LongAdder();
  private final LongAdder succeeded = new LongAdder();
  private final long reads;
  private final double mostSeconds;
  private final long began;
  private long shown;

  private WarmUp(Properties properties) throws Exception {
    workload.init(properties);
    reads = workload.reads(Long.parseLong(properties.getProperty("warmup.reads")));
    mostSeconds = Double.parseDouble(properties.getProperty("warmup.seconds", "Infinity"));
    left.set(reads);
    began = System.nanoTime();
  }

  /** Returns how many reads succeeded. A scan counts as one. */
  static long run(Properties properties, Bindings bindings) throws Exception {
    WarmUp warmUp = new WarmUp(properties);
    bindings.inThreads(warmUp::readFrom, warmUp::look);
    return warmUp.succeeded.sum();
  }

  private void look() {
    long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
    if (finished.sum() != shown) { // the agent takes silence for a stall
      shown = finished.sum();
      System.err.println("testbed: warming up, " + shown + " of " + reads + " reads in " + seconds + " s");
    }
    if (seconds >= mostSeconds) {
      left.set(0);
    }
  }

  private void readFrom(DB db) {
    DB counted = new Forwarding(db) {
      @Override
      Status fetched(Status status) {
        if (status != null && status.isOk()) {
          succeeded.increment();
        }
        return status;
      }
    };
    for (long number; (number = left.getAndDecrement()) > 0; ) {
      workload.seed.forWarmUpRead(number);
      workload.fetch(counted);
      finished.increment();
    }
  }
}
