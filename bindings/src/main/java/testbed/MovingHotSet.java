package testbed;

import java.util.concurrent.atomic.AtomicLong;
import site.ycsb.generator.NumberGenerator;

/**
 * Makes other keys the popular ones after every so many operations, by turning the key numbers round. The threads
 * count together, or one that fell behind would have a hot set of its own.
 */
final class MovingHotSet {
  /** Turns of the golden ratio spread out evenly, however many there are. */
  private static final long TURN = 0x9E3779B97F4A7C15L;

  private final AtomicLong lastOperation = new AtomicLong(-1);
  private final long period;

  MovingHotSet(long period) {
    this.period = period;
  }

  void countOperation() {
    lastOperation.incrementAndGet();
  }

  /** Keys that were inserted beyond the `count` from `first` stay in their places. */
  NumberGenerator moving(NumberGenerator keys, long first, long count) {
    return new Drawn(() -> {
      long place = keys.nextValue().longValue() - first;
      long shift = (Math.max(lastOperation.get(), 0) / period * TURN >>> 33) * count >>> 31;
      return first + (place < count ? (place + shift) % count : place);
    });
  }
}
