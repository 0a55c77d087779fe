package testbed;

import java.util.function.LongSupplier;
import site.ycsb.generator.ZipfianGenerator;

/** Draws ranks from 0, which is the likeliest, to one below the number of items. Setting one up takes no time. */
final class Zipfian {
  private static final int SUMMED_TERMS = 1000;

  private Zipfian() {}

  /** Gray's approximation with the constant 0.99, which is what YCSB draws. It cannot reach a constant of 1. */
  static LongSupplier asInYcsb(long items) {
    double constant = ZipfianGenerator.ZIPFIAN_CONSTANT;
    double zeta = zeta(items, constant);
    double ofTheFirstTwo = zeta(2, constant);
    double eta = (1 - Math.pow(2.0 / items, 1 - constant)) / (1 - ofTheFirstTwo / zeta);
    return () -> {
      double drawn = Draws.current().nextDouble();
      if (drawn * zeta < ofTheFirstTwo) {
        return drawn * zeta < 1 ? 0 : 1;
      }
      return Math.min((long) (items * Math.pow(eta * drawn - eta + 1, 1 / (1 - constant))), items - 1);
    };
  }

  /** The chance of the Nth is in proportion to N^-constant. By Hörmann and Derflinger's rejection-inversion. */
  static LongSupplier exact(long items, double constant) {
    double low = area(1.5, constant) - 1;
    double high = area(items + 0.5, constant);
    double surelyKept = 2 - withArea(area(2.5, constant) - Math.pow(2, -constant), constant);
    return () -> {
      while (true) {
        double drawn = low + Draws.current().nextDouble() * (high - low);
        double x = withArea(drawn, constant);
        long nth = Math.max(Math.min(Math.round(x), items), 1);
        if (nth - x <= surelyKept || drawn >= area(nth + 0.5, constant) - Math.pow(nth, -constant)) {
          return nth - 1;
        }
      }
    };
  }

  /** Under the curve of x^-constant, from 1 to x. */
  private static double area(double x, double constant) {
    return constant == 1 ? Math.log(x) : Math.expm1((1 - constant) * Math.log(x)) / (1 - constant);
  }

  private static double withArea(double area, double constant) {
    return Math.exp(constant == 1 ? area : Math.log1p((1 - constant) * area) / (1 - constant));
  }

  /** An integral gives all but the first few terms. */
  private static double zeta(long items, double constant) {
    long summed = Math.min(items, SUMMED_TERMS);
    double sum = area(items + 0.5, constant) - area(summed + 0.5, constant);
    for (int nth = 1; nth <= summed; nth++) {
      sum += Math.pow(nth, -constant);
    }
    return sum;
  }
}
