package testbed;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Ends the JVM if a step takes too long. After a crash, a store may wait for good on a dead process's lock. */
final class Watchdog {
  private volatile long deadline;
  private volatile long allowedSeconds;

  Watchdog(long firstSeconds) {
    allow(firstSeconds);
    Thread thread = new Thread(this::watch);
    thread.setDaemon(true);
    thread.start();
  }

  /** From now on. */
  void allow(long seconds) {
    allowedSeconds = seconds;
    deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
  }

  private void watch() {
    while (System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
    }
    System.out.println("testbed: no answer for " + allowedSeconds + " s"); // analysis/judge/crash.py looks for this
    Runtime.getRuntime().halt(1);
  }
}
