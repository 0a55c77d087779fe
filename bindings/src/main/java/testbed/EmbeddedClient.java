package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import site.ycsb.DBException;

/** The binding for a kvnode engine in this JVM, which Embedded has opened. */
public final class EmbeddedClient extends RecordClient {
  private static final Store ENGINE = new Store() {
    @Override
    public byte[] get(String key) {
      return Embedded.get(key.getBytes(UTF_8), false);
    }

    @Override
    public void put(String key, byte[] value) {
      Embedded.put(key.getBytes(UTF_8), value, false);
    }

    @Override
    public void putAll(Map<String, byte[]> records) {
      Embedded.putAll(Records.encodeBatch(records));
    }

    @Override
    public boolean update(String key, UnaryOperator<byte[]> change) {
      byte[] name = key.getBytes(UTF_8);
      byte[] value = Embedded.get(name, true);
      if (value != null) {
        Embedded.put(name, change.apply(value), true);
      }
      return value != null;
    }

    @Override
    public boolean remove(String key) {
      return Embedded.erase(key.getBytes(UTF_8));
    }

    @Override
    public String scan(String start, int count, boolean backward, List<byte[]> values) {
      values.addAll(Records.parts(Embedded.scan(start == null ? null : start.getBytes(UTF_8), count, backward)));
      return values.size() > count ? new String(values.remove(count), UTF_8) : null;
    }

    /** The engine outlasts its bindings. */
    @Override
    public void close() {}
  };

  @Override
  public void init() throws DBException {
    if (!Embedded.isOpen()) {
      throw new DBException("no engine is open in this JVM: start the program through testbed.Embedded");
    }
    super.init();
  }

  @Override
  Store store() {
    return ENGINE;
  }
}
