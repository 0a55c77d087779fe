package testbed;

import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.RandomByteIterator;
import site.ycsb.Status;
import site.ycsb.WorkloadException;

/**
 * CoreWorkload whose random values take less time to make. With compressibility=N they are their first Nth over and
 * over, as db_bench's are.
 */
public class CompressibleWorkload extends KeyedWorkload {
  private double ratio;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    ratio = ratio(properties);
  }

  static double ratio(Properties properties) {
    return Double.parseDouble(properties.getProperty("compressibility", "1"));
  }

  /** The length of the part that is repeated. */
  static int freshBytes(int length, double ratio) {
    return ratio <= 1 ? length : (int) Math.ceil(length / ratio);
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
        values.replaceAll((name, value) -> {
          ByteIterator own = value instanceof RandomByteIterator ? new RandomValue(value.bytesLeft()) : value;
          return ratio <= 1 ? own : repeated(own);
        });
        return send.get();
      }
    };
  }

  private ByteIterator repeated(ByteIterator random) {
    byte[] value = new byte[(int) random.bytesLeft()];
    int fresh = freshBytes(value.length, ratio);
    for (int i = 0; i < value.length; i++) {
      value[i] = i < fresh ? random.nextByte() : value[i - fresh];
    }
    return new ByteArrayByteIterator(value);
  }
}
