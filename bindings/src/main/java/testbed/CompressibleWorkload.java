package testbed;

import java.util.Map;
import java.util.Properties;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.WorkloadException;
import site.ycsb.workloads.CoreWorkload;

/** CoreWorkload whose values, with compressibility=N, are their first Nth over and over, as db_bench's are. */
public class CompressibleWorkload extends CoreWorkload {
  private double ratio;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    ratio = Double.parseDouble(properties.getProperty("compressibility", "1"));
  }

  @Override
  public boolean doInsert(DB db, Object state) {
    return super.doInsert(repeating(db), state);
  }

  @Override
  public boolean doTransaction(DB db, Object state) {
    return super.doTransaction(repeating(db), state);
  }

  private DB repeating(DB db) {
    return ratio <= 1 ? db : new Forwarding(db) {
      @Override
      Map<String, ByteIterator> written(Map<String, ByteIterator> values) {
        values.replaceAll((name, value) -> repeated(value));
        return values;
      }
    };
  }

  private ByteIterator repeated(ByteIterator random) {
    byte[] value = new byte[(int) random.bytesLeft()];
    int fresh = (int) Math.ceil(value.length / ratio);
    for (int i = 0; i < value.length; i++) {
      value[i] = i < fresh ? random.nextByte() : value[i - fresh];
    }
    return new ByteArrayByteIterator(value);
  }
}
