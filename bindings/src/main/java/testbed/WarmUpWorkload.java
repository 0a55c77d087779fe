package testbed;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import site.ycsb.DB;
import site.ycsb.WorkloadException;
import site.ycsb.generator.NumberGenerator;

/**
 * A run's requests, less its writes. It is set up from the run's own properties, because the keys that are popular
 * under zipfian depend on the operation count and on the share of inserts.
 */
final class WarmUpWorkload extends ChangingWorkload {
  private boolean onlyReads;
  private double growth = 1;

  /**
   * With warmup.ranges, as in "0-10,50-60", it reads those records of the load in order instead. Ends are left out. The
   * ranges grow and shrink with the database.
   */
  @Override
  public void init(Properties ofTheRun) throws WorkloadException {
    Properties properties = (Properties) ofTheRun.clone();
    properties.setProperty(DATA_INTEGRITY_PROPERTY, "false"); // its checks would be counted with the run's
    properties.remove("hotsetperiod"); // it warms the keys that the run begins with
    String ranges = properties.getProperty("warmup.ranges");
    if (ranges != null) {
      properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "sequential");
      properties.remove("keys.apart");
    }
    properties.remove(Mix.property("DELETE"));
    super.init(properties);
    // A scan would move a walk on, and so warm just what the run is about to read.
    onlyReads = ranges != null || properties.containsKey("walk") || traceKeys != null;
    if (ranges != null) {
      growth = (double) records() / Ledger.loaded(ofTheRun);
      keychooser = new InOrder(ranges, records(), Ledger.loaded(ofTheRun));
    } else if (traceKeys != null) {
      keychooser = traceKeys.popular();
    }
  }

  /** A warm-up that was to read every record still does. An empty database has none to read. */
  long reads(long planned) {
    return records() == 0 ? 0 : Math.max(Math.round(planned * growth), planned);
  }

  /** Scans where the run would scan, and otherwise reads. */
  void fetch(DB db) {
    if (!onlyReads && "SCAN".equals(operationchooser.nextString())) {
      doTransactionScan(db);
    } else {
      doTransactionRead(db);
    }
  }

  private static final class InOrder extends NumberGenerator {
    private final List<long[]> ranges = new ArrayList<>();
    private int range;
    private long next;

    InOrder(String text, long records, long loaded) {
      for (String part : text.split(",")) {
        String[] ends = part.split("-");
        long start = Long.parseLong(ends[0]) * records / loaded;
        ranges.add(new long[] {start, Math.max(Long.parseLong(ends[1]) * records / loaded, start + 1)});
      }
      next = ranges.get(0)[0];
    }

    @Override
    public synchronized Number nextValue() {
      if (next == ranges.get(range)[1]) {
        range = (range + 1) % ranges.size();
        next = ranges.get(range)[0];
      }
      return next++;
    }

    @Override
    public double mean() {
      throw new UnsupportedOperationException("a sequence has no mean");
    }
  }
}
