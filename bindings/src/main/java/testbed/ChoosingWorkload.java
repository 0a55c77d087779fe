package testbed;

import java.util.Properties;
import site.ycsb.WorkloadException;
import site.ycsb.generator.NumberGenerator;
import site.ycsb.workloads.CoreWorkload;

/** CoreWorkload, with the source of each of its random choices named in one place. */
public class ChoosingWorkload extends CoreWorkload {
  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    operationchooser = new Mix(properties);
    keychooser = keyChooser(properties);
    // fieldlengthgenerator gives the length of each value, scanlength that of each scan, and fieldchooser the field
    // that is read or updated. They are YCSB's own.
  }

  /** Runs in each of YCSB's threads before its first request, so this is where {@link Draws#seed} belongs. */
  @Override
  public Object initThread(Properties properties, int thread, int threads) {
    return null;
  }

  /**
   * Draws key numbers as if no record were ever deleted: recordcount are there at first, and the newest is
   * transactioninsertkeysequence.lastValue(). A higher one is drawn again.
   */
  private NumberGenerator keyChooser(Properties properties) {
    long scale = Long.parseLong(properties.getProperty("miniature.scale", "1"));
    String distribution = scale == 1 ? "" : properties.getProperty(REQUEST_DISTRIBUTION_PROPERTY);
    if ("latest".equals(distribution)) {
      return FoldedRanks.latest(transactioninsertkeysequence, scale);
    }
    if ("zipfian".equals(distribution)) {
      long first = Long.parseLong(properties.getProperty(INSERT_START_PROPERTY, INSERT_START_PROPERTY_DEFAULT));
      long last = Math.round(2 * keychooser.mean()) - first; // YCSB allows for inserts, and shows its range only so
      return FoldedRanks.zipfian(first, last - first + 1, scale);
    }
    return keychooser;
  }
}
