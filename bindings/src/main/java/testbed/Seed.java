package testbed;

import java.util.Properties;
import java.util.SplittableRandom;

/**
 * Fixes {@link Draws}, if the property seed is set. The numbers in seed.stream tell one client or run from another
 * that has the same seed. The contents of values stay random, so that a lost write always shows.
 */
final class Seed {
  final boolean isSet;
  private final long ofLoads;
  private final long ofThreads;
  private final long ofWarmUps;

  Seed(Properties properties) {
    isSet = properties.containsKey("seed");
    long seed = Long.parseLong(properties.getProperty("seed", "0"));
    ofLoads = with(seed, -1);
    for (String number : properties.getProperty("seed.stream", "0").split(",")) {
      seed = with(seed, Long.parseLong(number));
    }
    ofThreads = with(seed, -2);
    ofWarmUps = with(seed, -3);
  }

  void forThread(int thread) {
    fix(ofThreads, thread);
  }

  /** So that a record is the same whichever thread or client loads it. */
  void forLoadedRecord(long number) {
    fix(ofLoads, number);
  }

  void forWarmUpRead(long number) {
    fix(ofWarmUps, number);
  }

  private void fix(long purpose, long number) {
    if (isSet) {
      Draws.seed(with(purpose, number));
    }
  }

  private static long with(long seed, long number) {
    return new SplittableRandom(new SplittableRandom(seed).nextLong() ^ number).nextLong();
  }
}
