package testbed;

import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.RandomByteIterator;
import site.ycsb.Status;
import site.ycsb.WorkloadException;

/**
 * CoreWorkload whose random values take less time to make. With compressibility=N a value is made of pieces of 100
 * bytes, each its own first Nth over and over, as db_bench's are. So the repeats lie within reach of any compressor.
 */
public class CompressibleWorkload extends ReplayingWorkload {
  private double ratio;
  private Payload payload;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    ratio = ratio(properties);
    payload = Payload.of(properties);
  }

  @Override
  public void cleanup() throws WorkloadException {
    super.cleanup();
    if (payload != null) {
      payload.save(grownBytes());
    }
  }

  static double ratio(Properties properties) {
    return Double.parseDouble(properties.getProperty("compressibility", "1"));
  }

  @Override
  public boolean doInsert(DB db, Object state) {
    return super.doInsert(withOwnValues(db), state);
  }

  @Override
  public boolean doTransaction(DB db, Object state) {
    return super.doTransaction(withOwnValues(db), state);
  }

  private DB withOwnValues(DB db) {
    return new Forwarding(db) {
      @Override
      Status write(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
        values.replaceAll(
            (name, value) -> value instanceof RandomByteIterator ? new RandomValue(value.bytesLeft(), ratio) : value);
        return payload == null ? send.get() : payload.count(values, send);
      }
    };
  }
}
