package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.lmdbjava.EnvFlags.MDB_NOSYNC;
import static org.lmdbjava.EnvFlags.MDB_NOTLS;
import static org.lmdbjava.EnvFlags.MDB_WRITEMAP;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.lmdbjava.Cursor;
import org.lmdbjava.Dbi;
import org.lmdbjava.Env;
import org.lmdbjava.GetOp;
import org.lmdbjava.Txn;
import site.ycsb.DBException;

/** LMDB through LmdbJava, with the flags that kvnode uses. */
public final class LmdbJavaClient extends StoreClient {
  @Override
  Store open(Path directory) throws DBException {
    Env<ByteBuffer> env = Env.create()
        .setMapSize(requiredNumber("store.map_size"))
        .setMaxReaders(4096)
        .open(directory.toFile(), MDB_WRITEMAP, MDB_NOSYNC, MDB_NOTLS);
    Dbi<ByteBuffer> dbi = env.openDbi((byte[]) null);
    // Direct buffers and transactions are costly to make, so each thread keeps its own.
    ThreadLocal<ByteBuffer> keys = ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(env.getMaxKeySize()));
    ThreadLocal<Txn<ByteBuffer>> readers = ThreadLocal.withInitial(() -> {
      Txn<ByteBuffer> reader = env.txnRead();
      reader.reset();
      return reader;
    });

    return new Store() {
      @Override
      public byte[] get(String key) {
        Txn<ByteBuffer> reader = readers.get();
        reader.renew();
        try {
          ByteBuffer value = dbi.get(reader, buffer(key));
          return value == null ? null : copy(value);
        } finally {
          reader.reset();
        }
      }

      @Override
      public void put(String key, byte[] value) {
        writing(writer -> dbi.reserve(writer, buffer(key), value.length).put(value));
      }

      @Override
      public void putAll(Map<String, byte[]> records) {
        writing(writer -> records.forEach((key, value) -> dbi.reserve(writer, buffer(key), value.length).put(value)));
      }

      @Override
      public boolean remove(String key) {
        return dbi.delete(buffer(key));
      }

      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        Txn<ByteBuffer> reader = readers.get();
        reader.renew();
        try (Cursor<ByteBuffer> cursor = dbi.openCursor(reader)) {
          BooleanSupplier onward = backward ? cursor::prev : cursor::next; // from nowhere, to the near end
          boolean exists = start == null ? onward.getAsBoolean() : cursor.get(buffer(start), GetOp.MDB_SET_RANGE);
          for (; exists; exists = onward.getAsBoolean()) {
            values.add(copy(cursor.val()));
            if (values.size() == count) {
              return new String(copy(cursor.key()), UTF_8);
            }
          }
          return null;
        } finally {
          reader.reset();
        }
      }

      @Override
      public void close() {
        env.close();
      }

      private void writing(Consumer<Txn<ByteBuffer>> work) {
        try (Txn<ByteBuffer> writer = env.txnWrite()) {
          work.accept(writer);
          writer.commit();
        } catch (Env.MapFullException e) {
          throw new IllegalStateException("MDB_MAP_FULL: raise store.map_size", e);
        }
      }

      private ByteBuffer buffer(String key) {
        return keys.get().clear().put(key.getBytes(UTF_8)).flip();
      }
    };
  }

  private static byte[] copy(ByteBuffer value) {
    byte[] bytes = new byte[value.remaining()];
    value.get(bytes);
    return bytes;
  }
}
