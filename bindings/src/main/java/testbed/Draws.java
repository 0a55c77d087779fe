package testbed;

import java.util.SplittableRandom;

/** Each thread's source of randomness. Every choice of the test-bed's own is drawn from it, so a seed fixes them all. */
final class Draws {
  private static final ThreadLocal<SplittableRandom> OF_THE_THREAD = ThreadLocal.withInitial(SplittableRandom::new);

  private Draws() {}

  static SplittableRandom current() {
    return OF_THE_THREAD.get();
  }

  /** For the calling thread. */
  static void seed(long seed) {
    OF_THE_THREAD.set(new SplittableRandom(seed));
  }
}
