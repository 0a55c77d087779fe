package testbed;

import java.util.Arrays;
import java.util.Locale;
import java.util.Properties;
import site.ycsb.generator.DiscreteGenerator;

/** Chooses the next operation: one of YCSB's five, DELETE or MISSINGREAD. As in YCSB, the proportions are weights. */
final class Mix extends DiscreteGenerator {
  static final String[] OPERATIONS = {"READ", "UPDATE", "INSERT", "SCAN", "READMODIFYWRITE", "DELETE", "MISSINGREAD"};

  private final double[] upTo = new double[OPERATIONS.length];
  private final Runnable eachOperation;

  Mix(Properties properties, Runnable eachOperation) {
    this.eachOperation = eachOperation;
    Arrays.setAll(upTo, place -> weight(properties, OPERATIONS[place]));
    for (int place = 1; place < upTo.length; place++) {
      upTo[place] += upTo[place - 1];
    }
  }

  static String property(String operation) {
    return operation.toLowerCase(Locale.ROOT) + "proportion";
  }

  static double weight(Properties properties, String operation) {
    String fallback = operation.equals("READ") ? "0.95" : operation.equals("UPDATE") ? "0.05" : "0";
    return Math.max(Double.parseDouble(properties.getProperty(property(operation), fallback)), 0);
  }

  /** Null if every weight is zero. */
  @Override
  public String nextValue() {
    eachOperation.run();
    double drawn = Draws.ofANewRequest().nextDouble() * upTo[upTo.length - 1];
    for (int place = 0; place < upTo.length; place++) {
      if (drawn < upTo[place]) {
        return OPERATIONS[place];
      }
    }
    return null;
  }
}
