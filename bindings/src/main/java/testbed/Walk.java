package testbed;

import java.util.List;
import java.util.Properties;

/**
 * With walk=forward or backward, a thread's scans pass over the whole database: each begins where the last one ended,
 * whatever key YCSB drew. At the far end the walk starts again.
 */
final class Walk {
  final boolean backward;
  private final long records;
  private String next;
  private long seen;

  private Walk(boolean backward, long records) {
    this.backward = backward;
    this.records = records;
  }

  /** Null unless the workload asks for one. */
  static Walk of(Properties properties) {
    String direction = properties.getProperty("walk");
    if (direction == null) {
      return null;
    }
    String records = properties.getProperty("walk.records", properties.getProperty("recordcount"));
    return new Walk(direction.equals("backward"), Long.parseLong(records));
  }

  /** The first key of the next step. Null stands for the near end. */
  String start() {
    return next;
  }

  /**
   * A step asks for one record more than its count. If there was one, this is given its key, to begin the next step
   * at, and removes it from those found.
   */
  void stepped(List<?> found, String extraKey) {
    next = extraKey;
    if (next != null) {
      found.remove(found.size() - 1);
    }
    seen += found.size();
    if (next == null) {
      long inAll = seen;
      seen = 0;
      if (inAll < records) {
        throw new IllegalStateException("the walk ended after " + inAll + " of " + records + " records");
      }
    }
  }
}
