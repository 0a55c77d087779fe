package testbed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.function.LongSupplier;
import site.ycsb.WorkloadException;
import site.ycsb.generator.NumberGenerator;

/** The lengths of fields and scans: YCSB's, drawn from {@link Draws} under a seed, or a generalised Pareto law. */
final class Lengths {
  private Lengths() {}

  static NumberGenerator ofFields(Properties properties, NumberGenerator ofYcsb) throws WorkloadException {
    String distribution = properties.getProperty("fieldlengthdistribution", "constant");
    if (distribution.equals("histogram") && properties.containsKey("seed")) {
      return histogram(Path.of(properties.getProperty("fieldlengthhistogram", "hist.txt")));
    }
    long least = Long.parseLong(properties.getProperty("minfieldlength", "1"));
    long most = Long.parseLong(properties.getProperty("fieldlength", "100"));
    return between(properties, "fieldlength", distribution, least, most, ofYcsb);
  }

  static NumberGenerator ofScans(Properties properties, NumberGenerator ofYcsb) {
    String distribution = properties.getProperty("scanlengthdistribution", "uniform");
    long least = Long.parseLong(properties.getProperty("minscanlength", "1"));
    long most = Long.parseLong(properties.getProperty("maxscanlength", "1000"));
    return between(properties, "scanlength", distribution, least, most, ofYcsb);
  }

  private static NumberGenerator between(
      Properties properties, String name, String distribution, long least, long most, NumberGenerator ofYcsb) {
    boolean isSeeded = properties.containsKey("seed");
    if (distribution.equals("pareto")) {
      double shape = Double.parseDouble(properties.getProperty(name + "shape"));
      double scale = Double.parseDouble(properties.getProperty(name + "scale"));
      return new Drawn(() -> least + (long) (pareto(shape, scale) % (most - least + 1))); // as db_bench wraps them
    }
    if (isSeeded && distribution.equals("zipfian")) {
      LongSupplier ranks = Zipfian.asInYcsb(most - least + 1);
      return new Drawn(() -> least + ranks.getAsLong());
    }
    return isSeeded && distribution.equals("uniform") ? Drawn.uniformly(least, most) : ofYcsb;
  }

  private static double pareto(double shape, double scale) {
    double exponential = -Math.log(1 - Draws.current().nextDouble());
    return scale * (shape == 0 ? exponential : Math.expm1(shape * exponential) / shape);
  }

  /** As YCSB reads it: the first bucket has one draw of the last's, and the rest of the last are a block short. */
  private static NumberGenerator histogram(Path file) throws WorkloadException {
    List<String> lines;
    try {
      lines = Files.readAllLines(file);
    } catch (IOException e) {
      throw new WorkloadException("cannot read the histogram: " + e, e);
    }
    long blockBytes = Long.parseLong(lines.get(0).split("\t")[1]);
    double[] counts = lines.stream().skip(1).mapToDouble(line -> Long.parseLong(line.split("\t")[1])).toArray();
    int last = counts.length - 1;
    if (counts[last] > 0) {
      counts[last]--;
      counts[0]++;
    }
    Weighted buckets = new Weighted(counts);
    return new Drawn(() -> Math.min(buckets.draw() + 1, last) * blockBytes);
  }
}
