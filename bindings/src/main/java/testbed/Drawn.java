package testbed;

import java.util.function.LongSupplier;
import site.ycsb.generator.NumberGenerator;

/** Numbers of the test-bed's own, in the form in which YCSB takes them. */
final class Drawn extends NumberGenerator {
  private final LongSupplier numbers;

  Drawn(LongSupplier numbers) {
    this.numbers = numbers;
  }

  /** Both ends are included. */
  static Drawn uniformly(long least, long most) {
    return new Drawn(() -> least + Draws.current().nextLong(most - least + 1));
  }

  @Override
  public Number nextValue() {
    return numbers.getAsLong();
  }

  @Override
  public double mean() {
    throw new UnsupportedOperationException("nothing in YCSB asks for it");
  }
}
