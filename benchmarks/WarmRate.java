package testbed;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.CountDownLatch;
import org.apache.htrace.core.HTraceConfiguration;
import org.apache.htrace.core.Tracer;
import site.ycsb.ByteIterator;
import site.ycsb.ClientThread;
import site.ycsb.DB;
import site.ycsb.DBFactory;
import site.ycsb.Status;
import site.ycsb.Workload;
import site.ycsb.measurements.Measurements;
import site.ycsb.measurements.exporter.TextMeasurementsExporter;

/**
 * Runs one of YCSB's client threads twice in a JVM, and prints the rate of the second pass. The first has the code
 * compiled. A load's second pass goes on with new keys.
 */
public final class WarmRate {
  private WarmRate() {}

  /** Leaves only YCSB's own work. */
  public static final class Nothing extends DB {
    @Override
    public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
      return Status.OK;
    }

    @Override
    public Status scan(
        String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
      return Status.OK;
    }

    @Override
    public Status update(String table, String key, Map<String, ByteIterator> values) {
      return insert(table, key, values);
    }

    @Override
    public Status insert(String table, String key, Map<String, ByteIterator> values) {
      values.values().forEach(ByteIterator::toArray);
      return Status.OK;
    }

    @Override
    public Status delete(String table, String key) {
      return Status.OK;
    }
  }

  public static void main(String[] arguments) throws Exception {
    Properties properties = Arguments.properties(List.of(arguments));
    Measurements.setProperties(properties);
    Workload workload = new CheckedWorkload();
    workload.init(properties);
    Arguments.binding(properties); // keeps an in-process store open between the passes
    Tracer tracer = new Tracer.Builder("YCSB").conf(HTraceConfiguration.EMPTY).build();
    int operations = Integer.parseInt(properties.getProperty("operationcount"));
    boolean isRun = Boolean.parseBoolean(properties.getProperty("dotransactions"));
    double seconds = 0;
    for (int pass = 0; pass < 2; pass++) {
      DB db = DBFactory.newDB(properties.getProperty("db"), properties, tracer);
      CountDownLatch unused = new CountDownLatch(1);
      Thread thread = new Thread(new ClientThread(db, isRun, workload, properties, operations, 0, unused));
      long began = System.nanoTime();
      thread.start();
      thread.join();
      seconds = (System.nanoTime() - began) / 1e9;
    }
    System.out.println("Warm rate: " + operations / seconds);
    try (TextMeasurementsExporter exporter = new TextMeasurementsExporter(System.out)) {
      Measurements.getMeasurements().exportMeasurements(exporter);
    }
    System.exit(0);
  }
}
