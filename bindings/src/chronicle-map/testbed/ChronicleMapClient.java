package testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import net.openhft.chronicle.map.ChronicleMap;
import site.ycsb.DBException;

/** Chronicle Map: a hash table in a mapped file, sized once, when it is created. It has no scans. */
public final class ChronicleMapClient extends StoreClient {
  static {
    // Chronicle reports its use over the network unless told not to. The build leaves out its reporter too.
    System.setProperty("chronicle.analytics.disable", "true");
    System.setProperty("chronicle.announcer.disable", "true");
    // A stall on a slow disk is latency. By default a wait of one minute counts as a deadlock.
    System.setProperty("net.openhft.chronicle.map.lockTimeoutSeconds", "86400");
  }

  @Override
  Store open(Path directory) throws IOException, DBException {
    ChronicleMap<String, byte[]> map = ChronicleMap.of(String.class, byte[].class)
        .entries(requiredNumber("store.entries"))
        .averageKeySize(longestKey(getProperties()))
        .averageValueSize(longestRecord(getProperties()))
        // Takes no space until it is needed, by a segment that gets more than its share of keys.
        .maxBloatFactor(2)
        .putReturnsNull(true)
        .skipCloseOnExitHook(true)
        .createPersistedTo(directory.resolve("data.cm3").toFile());

    return new MapStore(map) {
      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        throw new UnsupportedOperationException("a hash table has no order");
      }

      @Override
      public void close() {
        map.close();
      }
    };
  }

  private int longestKey(Properties workload) throws DBException {
    if (workload.containsKey("trace.key_bytes")) {
      return Integer.parseInt(workload.getProperty("trace.key_bytes"));
    }
    if (workload.containsKey("keybytes")) {
      return Integer.parseInt(workload.getProperty("keybytes"));
    }
    boolean hashed = workload.getProperty("insertorder", "hashed").equals("hashed");
    int digits = Long.toString(hashed ? Long.MAX_VALUE : requiredNumber("store.entries")).length();
    return "user".length() + Math.max(digits, Integer.parseInt(workload.getProperty("zeropadding", "1")));
  }

  private static int longestRecord(Properties workload) {
    int fields = Integer.parseInt(workload.getProperty("fieldcount", "10"));
    String lastName = workload.getProperty("fieldnameprefix", "field") + (fields - 1);
    int length = Integer.parseInt(workload.getProperty("fieldlength", "100"));
    return fields * (Records.partSize(lastName.length()) + Records.partSize(length));
  }
}
