package testbed;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.LongStream;

/** A set of numbers below 2^32 that threads add to at once. It takes a bit for each, in the pages that are in use. */
final class Bits {
  private static final int PAGE_SHIFT = 18;
  private static final int PAGE_WORDS = (1 << PAGE_SHIFT) / Long.SIZE;
  private static final AtomicLongArray FULL =
      new AtomicLongArray(LongStream.generate(() -> -1).limit(PAGE_WORDS).toArray());

  private final AtomicReferenceArray<AtomicLongArray> pages = new AtomicReferenceArray<>(1 << 32 - PAGE_SHIFT);

  boolean has(long number) {
    AtomicLongArray page = pages.get(page(number));
    return page != null && (page.get(word(number)) >>> number & 1) != 0;
  }

  /** True for the one thread that added it. */
  boolean add(long number) {
    if (pages.get(page(number)) == null) {
      pages.compareAndSet(page(number), null, new AtomicLongArray(PAGE_WORDS));
    }
    long before = pages.get(page(number)).getAndAccumulate(word(number), 1L << number, (old, bit) -> old | bit);
    return (before >>> number & 1) == 0;
  }

  /** Says that every number up to this one is in the set. A page that ends with it is then given back. */
  void isFullUpTo(long number) {
    if (page(number + 1) != page(number)) {
      pages.set(page(number), FULL);
    }
  }

  private static int page(long number) {
    return (int) (number >>> PAGE_SHIFT);
  }

  private static int word(long number) {
    return (int) (number / Long.SIZE % PAGE_WORDS);
  }
}
