package testbed;

import java.util.function.LongUnaryOperator;
import site.ycsb.Utils;
import site.ycsb.generator.CounterGenerator;
import site.ycsb.generator.NumberGenerator;
import site.ycsb.generator.ScrambledZipfianGenerator;
import site.ycsb.generator.ZipfianGenerator;

/**
 * The keys of a miniature. Each rank is drawn as at full size and then divided by the scale, so one key stands for
 * that many of like popularity, and a cache that is as much smaller hits as often.
 *
 * <p>YCSB's other distributions go by shares of the records, so they need none of this.
 */
final class FoldedRanks extends NumberGenerator {
  private static final double EXPONENT = ZipfianGenerator.ZIPFIAN_CONSTANT;
  private static final int SUMMED_TERMS = 1000;

  private final ZipfianGenerator ranks;
  private final long scale;
  private final LongUnaryOperator keyOfRank;

  private FoldedRanks(long items, long scale, LongUnaryOperator keyOfRank) {
    ranks = new ZipfianGenerator(0, items - 1, EXPONENT, zeta(items));
    this.scale = scale;
    this.keyOfRank = keyOfRank;
  }

  static FoldedRanks zipfian(long first, long keys, long scale) {
    return new FoldedRanks(ScrambledZipfianGenerator.ITEM_COUNT, scale, rank -> first + Utils.fnvhash64(rank) % keys);
  }

  static FoldedRanks latest(CounterGenerator inserted, long scale) {
    long loaded = inserted.lastValue() + 1L;
    return new FoldedRanks(loaded * scale, scale, rank -> Math.max(inserted.lastValue() - rank, 0));
  }

  /** YCSB would add every term of the full size up. An integral gives all but the first few. */
  private static double zeta(long items) {
    long summed = Math.min(items, SUMMED_TERMS);
    double sum = (Math.pow(items + 0.5, 1 - EXPONENT) - Math.pow(summed + 0.5, 1 - EXPONENT)) / (1 - EXPONENT);
    for (int rank = 1; rank <= summed; rank++) {
      sum += Math.pow(rank, -EXPONENT);
    }
    return sum;
  }

  @Override
  public Number nextValue() {
    return keyOfRank.applyAsLong(ranks.nextValue() / scale);
  }

  @Override
  public double mean() {
    throw new UnsupportedOperationException("YCSB's zipfian has no mean either");
  }
}
