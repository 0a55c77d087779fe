import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.Workload;
import site.ycsb.measurements.Measurements;

/** SealCost KEY=VALUE...: prints the nanoseconds that checking adds to an operation, on a fake that stores nothing. */
public final class SealCost extends DB {
  private static final int PAIRS = 1001; // so many that the median is of compiled code
  private static final int OPERATIONS = 2000;
  private long taken;

  public static void main(String[] arguments) throws Exception {
    Properties properties = new Properties();
    for (String pair : arguments) {
      properties.setProperty(pair.split("=")[0], pair.split("=")[1]);
    }
    Measurements.setProperties(properties);
    Workload[] workloads = {new testbed.CompressibleWorkload(), new testbed.CheckedWorkload()};
    for (Workload workload : workloads) {
      workload.init(properties);
    }
    DB db = new SealCost();
    long[] added = new long[PAIRS];
    for (int pair = 0; pair < PAIRS; pair++) {
      added[pair] = time(workloads[1], db) - time(workloads[0], db);
    }
    Arrays.sort(added);
    System.out.println((double) added[PAIRS / 2] / OPERATIONS);
  }

  private static long time(Workload workload, DB db) {
    long began = System.nanoTime();
    for (int i = 0; i < OPERATIONS; i++) {
      workload.doTransaction(db, null);
    }
    return System.nanoTime() - began;
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    values.forEach((field, value) -> taken += value.toArray()[0]);
    return Status.OK;
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return insert(table, key, values);
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return Status.OK;
  }

  @Override
  public Status scan(String table, String key, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> all) {
    return Status.OK;
  }

  @Override
  public Status delete(String table, String key) {
    return Status.OK;
  }
}
