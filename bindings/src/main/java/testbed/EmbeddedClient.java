package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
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
    public List<byte[]> scan(String start, int count) {
      ByteBuffer rest = ByteBuffer.wrap(Embedded.scan(start.getBytes(UTF_8), count)).order(ByteOrder.nativeOrder());
      List<byte[]> values = new ArrayList<>();
      while (rest.hasRemaining()) {
        byte[] value = new byte[rest.getInt()];
        rest.get(value);
        values.add(value);
      }
      return values;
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
  }

  @Override
  Store store() {
    return ENGINE;
  }
}
