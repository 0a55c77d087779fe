package testbed;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import site.ycsb.Utils;
import site.ycsb.generator.ExponentialGenerator;
import site.ycsb.generator.NumberGenerator;
import site.ycsb.generator.ScrambledZipfianGenerator;

/**
 * Draws key numbers: by YCSB's distributions, but from {@link Draws}, and with zipfianconstant, zipfianitems,
 * hotsetkeys and keyranges. ycsb/popularity.py works out what comes of them.
 *
 * <p>With miniature.scale each zipfian rank is drawn as at full size and then divided by the scale. So one key stands
 * for that many of like popularity, and a cache that is as much smaller hits as often. The other distributions go by
 * shares of the records, so they need none of this.
 */
final class Popularity {
  private static final List<String> BEYOND_YCSB =
      List.of("seed", "miniature.scale", "zipfianconstant", "hotsetkeys", "keyranges");

  private final Properties properties;
  private final String distribution;
  private final boolean isExact;
  private final long scale;
  final long first;
  final long count;

  Popularity(Properties properties) {
    this.properties = properties;
    distribution = properties.getProperty("requestdistribution", "uniform");
    isExact = properties.containsKey("zipfianconstant");
    scale = whole("miniature.scale", 1);
    first = whole("insertstart", 0);
    count = Math.max(whole("insertcount", whole("recordcount", 0) - first), 1);
  }

  /** Otherwise YCSB's own generator does. */
  boolean isNeeded() {
    return !distribution.equals("sequential") && BEYOND_YCSB.stream().anyMatch(properties::containsKey);
  }

  /** `newest` gives the highest key number so far. */
  LongSupplier keys(NumberGenerator ofYcsb, LongSupplier newest) {
    if (distribution.equals("latest")) {
      LongUnaryOperator ranks = growing(newest.getAsLong() + 1, this::ranks);
      return () -> {
        long last = newest.getAsLong();
        return last - ranks.applyAsLong(last + 1);
      };
    }
    if (distribution.equals("exponential")) {
      return exponential(newest);
    }
    if (distribution.equals("zipfian") && !isExact) {
      long keys = Math.round(2 * (ofYcsb.mean() - first)) + 1; // YCSB allows for inserts, and shows its range only so
      LongSupplier ranks = Zipfian.asInYcsb(ScrambledZipfianGenerator.ITEM_COUNT);
      return () -> first + Utils.fnvhash64(ranks.getAsLong() / scale) % keys;
    }
    if (properties.containsKey("keyranges")) {
      return inRanges(Weighted.of(properties.getProperty("keyranges")));
    }
    if (distribution.equals("zipfian") && !properties.containsKey("insertcount") && whole("zipfianitems", 0) == 0) {
      // New records take the last ranks, so the popular ones stay so.
      LongUnaryOperator ranks = growing(count, this::ranks);
      LongUnaryOperator place = placement(count);
      return () -> {
        long rank = ranks.applyAsLong(newest.getAsLong() + 1 - first);
        return first + (rank < count ? place.applyAsLong(rank) : rank);
      };
    }
    return among(first, count);
  }

  private LongSupplier inRanges(Weighted ranges) {
    LongSupplier[] keys = new LongSupplier[ranges.size()];
    Arrays.setAll(keys, range -> {
      long start = count * range / keys.length;
      return among(first + start, Math.max(count * (range + 1) / keys.length - start, 1));
    });
    return () -> keys[ranges.draw()].getAsLong();
  }

  private LongSupplier among(long start, long keys) {
    if (distribution.equals("uniform")) {
      return () -> start + Draws.current().nextLong(keys);
    }
    LongSupplier ranks = distribution.equals("hotspot") ? hotspot(keys) : ranks(keys);
    LongUnaryOperator place = placement(keys);
    return () -> start + place.applyAsLong(ranks.getAsLong() % keys);
  }

  private LongSupplier ranks(long keys) {
    long items = distribution.equals("zipfian") ? whole("zipfianitems", keys * scale) : keys * scale;
    LongSupplier ranks = isExact ? Zipfian.exact(items, decimal("zipfianconstant", "")) : Zipfian.asInYcsb(items);
    return () -> ranks.getAsLong() / scale;
  }

  private LongSupplier hotspot(long keys) {
    long hot = (long) (keys * decimal("hotspotdatafraction", "0.2"));
    double share = hot == 0 ? 0 : hot == keys ? 1 : decimal("hotspotopnfraction", "0.8");
    return () -> Draws.current().nextDouble() < share ? Draws.current().nextLong(hot) : Draws.current().nextLong(hot, keys);
  }

  private LongSupplier exponential(LongSupplier newest) {
    double percentile = decimal("exponential.percentile", ExponentialGenerator.EXPONENTIAL_PERCENTILE_DEFAULT);
    double range = whole("recordcount", 0) * decimal("exponential.frac", ExponentialGenerator.EXPONENTIAL_FRAC_DEFAULT);
    double mean = range / -Math.log(1 - percentile / 100);
    return () -> {
      long key;
      do {
        key = newest.getAsLong() - (long) (-Math.log(1 - Draws.current().nextDouble()) * mean);
      } while (key < 0);
      return key;
    };
  }

  /** Gives each rank a key of its own. */
  private LongUnaryOperator placement(long keys) {
    String usual = distribution.equals("hotspot") ? "adjacent" : "scattered";
    if (properties.getProperty("hotsetkeys", usual).equals("adjacent")) {
      return rank -> rank;
    }
    int bits = Math.max(Long.SIZE - Long.numberOfLeadingZeros(keys - 1), 2);
    return rank -> {
      long key = rank;
      do {
        key = KeyedWorkload.shuffled(key, bits);
      } while (key >= keys);
      return key;
    };
  }

  /**
   * Given how many keys there are now, draws a rank below that. It draws from the next doubling and tries again, so
   * that under a seed the rank does not depend on just how many the other threads have inserted.
   */
  private static LongUnaryOperator growing(long atFirst, LongFunction<LongSupplier> ranksOf) {
    List<LongSupplier> doublings = new ArrayList<>();
    for (long keys = atFirst; keys / 2 <= Integer.MAX_VALUE; keys *= 2) {
      doublings.add(ranksOf.apply(keys));
    }
    return keys -> {
      LongSupplier ranks = doublings.get(Long.SIZE - Long.numberOfLeadingZeros((keys - 1) / atFirst));
      long rank;
      do {
        rank = ranks.getAsLong();
      } while (rank >= keys);
      return rank;
    };
  }

  private long whole(String property, long fallback) {
    return Long.parseLong(properties.getProperty(property, Long.toString(fallback)));
  }

  private double decimal(String property, String fallback) {
    return Double.parseDouble(properties.getProperty(property, fallback));
  }
}
