package testbed;

import java.util.SplittableRandom;

/** Each thread's source of randomness. Every choice of the test-bed's own is drawn from it, so a seed fixes them all. */
final class Draws {
  private static final ThreadLocal<Draws> OF_THE_THREAD = ThreadLocal.withInitial(Draws::new);

  private SplittableRandom current = new SplittableRandom();
  private SplittableRandom seeded;

  private Draws() {}

  static SplittableRandom current() {
    return OF_THE_THREAD.get().current;
  }

  /**
   * With a seed each request has a source of its own. How often it draws can depend on the other threads, and that
   * must not change the requests after it.
   */
  static SplittableRandom ofANewRequest() {
    Draws draws = OF_THE_THREAD.get();
    if (draws.seeded != null) {
      draws.current = draws.seeded.split();
    }
    return draws.current;
  }

  /** For the calling thread. */
  static void seed(long seed) {
    Draws draws = OF_THE_THREAD.get();
    draws.seeded = new SplittableRandom(seed);
    draws.current = draws.seeded.split();
  }
}
