package testbed;

import java.io.IOException;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Notes when this JVM stood still, by how late a sleeping thread wakes. Its wait for a core does not count. */
final class Pauses extends Thread {
  private static final long SLEEP_NS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long SHORTEST_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private final PrintStream log;
  private final byte[] line = new byte[80];

  Pauses(Path file) throws IOException {
    setDaemon(true);
    log = new PrintStream(file.toFile());
    log.println("ended_ms,length_ms");
  }

  @Override
  public void run() {
    try (RandomAccessFile scheduling = new RandomAccessFile("/proc/thread-self/schedstat", "r")) {
      for (long before = notWaitingNs(scheduling); ; ) {
        LockSupport.parkNanos(SLEEP_NS);
        long after = notWaitingNs(scheduling);
        long late = after - before - SLEEP_NS;
        if (late >= SHORTEST_NS) {
          log.println(System.currentTimeMillis() + "," + TimeUnit.NANOSECONDS.toMillis(late));
          after = notWaitingNs(scheduling); // a busy disk may have held that up
        }
        before = after;
      }
    } catch (IOException e) {
      log.println("unknown"); // this kernel keeps no such count
    }
  }

  /** A clock that stands still while this thread waits for a core. */
  private long notWaitingNs(RandomAccessFile scheduling) throws IOException {
    scheduling.seek(0);
    String numbers = new String(line, 0, scheduling.read(line), StandardCharsets.ISO_8859_1);
    return System.nanoTime() - Long.parseLong(numbers.split(" ")[1]);
  }
}
