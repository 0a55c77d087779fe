package testbed;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * The records that a run has not deleted, by their places in the order of insertion.
 *
 * <p>A thread holds the record that it reads or updates, and a delete is not sent until all have let go. So no request
 * overlaps the delete of its key, and a key that is not found is always the system's fault.
 */
final class Survivors {
  private static final long NOTHING = -1;
  private static final int MIDDLE = 8; // of an array, which keeps two threads' hands on different cache lines
  private static final long WAIT_NS = 10_000;

  private final Bits deleted = new Bits();
  private final AtomicLong deletions = new AtomicLong();
  private final AtomicLong oldest = new AtomicLong();
  private final LongSupplier newest;
  private final List<AtomicLongArray> hands = new CopyOnWriteArrayList<>();
  private final ThreadLocal<AtomicLongArray> ownHand = ThreadLocal.withInitial(this::newHand);

  static final class NoneLeft extends RuntimeException {
    private static final long serialVersionUID = 1;

    NoneLeft() {
      super("no record is left", null, false, false);
    }
  }

  /** It is given the newest place up to which every insert has been answered. */
  Survivors(LongSupplier newest) {
    this.newest = newest;
  }

  private AtomicLongArray newHand() {
    AtomicLongArray hand = new AtomicLongArray(2 * MIDDLE);
    hand.set(MIDDLE, NOTHING);
    hands.add(hand);
    return hand;
  }

  boolean isDeleted(long place) {
    return deleted.has(place);
  }

  /** Holds that record. If it is gone, another takes its requests, so that the skew outlasts the popular records. */
  long hold(long place) {
    return tryToHold(place) ? place : holdAny(place);
  }

  /** Every record is as likely. The same seed gives the same one for as long as it can. */
  long holdAny(long seed) {
    for (long attempt = 0; ; attempt++) {
      long place = candidate(seed, attempt);
      if (place != NOTHING && tryToHold(place)) {
        return place;
      }
    }
  }

  void letGo() {
    ownHand.get().lazySet(MIDDLE, NOTHING);
  }

  /** The caller must then delete it. */
  long takeAny(long seed) {
    for (long attempt = 0; ; attempt++) {
      long place = candidate(seed, attempt);
      if (place != NOTHING && !deleted.has(place) && tryToTake(place)) {
        return place;
      }
    }
  }

  long takeOldest() {
    for (long place = oldest.get(); place <= newest.getAsLong(); place++) {
      if (tryToTake(place)) {
        return place;
      }
    }
    throw new NoneLeft();
  }

  /** The hand is shown first and the bit read second, and a delete does the reverse, so one of them sees the other. */
  private boolean tryToHold(long place) {
    if (deleted.has(place)) {
      return false;
    }
    ownHand.get().set(MIDDLE, place);
    if (deleted.has(place)) {
      letGo();
      return false;
    }
    return true;
  }

  boolean tryToTake(long place) {
    if (!deleted.add(place)) {
      return false;
    }
    deletions.incrementAndGet();
    for (long first; deleted.has(first = oldest.get()); ) {
      if (oldest.compareAndSet(first, first + 1)) {
        deleted.isFullUpTo(first);
      }
    }
    for (AtomicLongArray hand : hands) {
      while (hand.get(MIDDLE) == place) {
        LockSupport.parkNanos(WAIT_NS);
      }
    }
    return true;
  }

  /**
   * A place from the oldest to the newest, or NOTHING. A hash gives its last bits, and the oldest only the rest, so it
   * stays the same while records come and go.
   */
  private long candidate(long seed, long attempt) {
    long from = oldest.get();
    long taken = deletions.get();
    long to = newest.getAsLong();
    if (taken > to || from > to) {
      throw new NoneLeft();
    }
    long hash = mixed(mixed(seed) + attempt * 0x9E3779B97F4A7C15L);
    long place = from + (hash - from & Long.highestOneBit(to - from + 1) * 2 - 1);
    return place <= to ? place : NOTHING;
  }

  private static long mixed(long number) {
    long bits = (number ^ number >>> 32) * 0xD6E8FEB86659FD93L;
    bits = (bits ^ bits >>> 32) * 0xD6E8FEB86659FD93L;
    return bits ^ bits >>> 32;
  }
}
