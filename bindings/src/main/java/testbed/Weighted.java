package testbed;

import java.util.Arrays;

/** Draws the place of one of several weights. */
final class Weighted {
  private final double[] upTo;

  Weighted(double[] weights) {
    upTo = weights.clone();
    for (int place = 1; place < upTo.length; place++) {
      upTo[place] += upTo[place - 1];
    }
  }

  /** With commas between them. */
  static Weighted of(String weights) {
    return new Weighted(Arrays.stream(weights.split(",")).mapToDouble(Double::parseDouble).toArray());
  }

  int size() {
    return upTo.length;
  }

  int draw() {
    double drawn = Draws.current().nextDouble() * upTo[upTo.length - 1];
    int low = 0;
    for (int high = upTo.length - 1; low < high; ) {
      int middle = (low + high) / 2;
      if (drawn < upTo[middle]) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
}
