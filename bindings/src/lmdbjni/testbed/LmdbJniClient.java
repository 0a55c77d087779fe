package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.fusesource.lmdbjni.Constants.NOSYNC;
import static org.fusesource.lmdbjni.Constants.NOTLS;
import static org.fusesource.lmdbjni.Constants.WRITEMAP;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.fusesource.lmdbjni.Cursor;
import org.fusesource.lmdbjni.Database;
import org.fusesource.lmdbjni.Entry;
import org.fusesource.lmdbjni.Env;
import org.fusesource.lmdbjni.GetOp;
import org.fusesource.lmdbjni.SeekOp;
import org.fusesource.lmdbjni.Transaction;
import site.ycsb.DBException;

/** LMDB through LMDB JNI, with the flags that kvnode uses. */
public final class LmdbJniClient extends StoreClient {
  @Override
  Store open(Path directory) throws DBException {
    Env env = new Env();
    env.setMapSize(requiredNumber("store.map_size"));
    env.setMaxReaders(4096);
    env.open(directory.toString(), WRITEMAP | NOSYNC | NOTLS);
    Database database = env.openDatabase();
    // Each thread keeps its reader slot, because taking one needs a lock shared by all readers.
    ThreadLocal<Transaction> readers = ThreadLocal.withInitial(() -> {
      Transaction reader = env.createReadTransaction();
      reader.reset();
      return reader;
    });

    return new Store() {
      @Override
      public byte[] get(String key) {
        return reading(reader -> database.get(reader, key.getBytes(UTF_8)));
      }

      @Override
      public void put(String key, byte[] value) {
        writing(writer -> database.put(writer, key.getBytes(UTF_8), value));
      }

      @Override
      public void putAll(Map<String, byte[]> records) {
        writing(writer -> {
          records.forEach((key, value) -> database.put(writer, key.getBytes(UTF_8), value));
          return null;
        });
      }

      @Override
      public boolean remove(String key) {
        return writing(writer -> database.delete(writer, key.getBytes(UTF_8)));
      }

      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        GetOp onward = backward ? GetOp.PREV : GetOp.NEXT; // from nowhere, to the near end
        return reading(reader -> {
          try (Cursor cursor = database.openCursor(reader)) {
            Entry entry = start == null ? cursor.get(onward) : cursor.seek(SeekOp.RANGE, start.getBytes(UTF_8));
            for (; entry != null; entry = cursor.get(onward)) {
              values.add(entry.getValue());
              if (values.size() == count) {
                return new String(entry.getKey(), UTF_8);
              }
            }
            return null;
          }
        });
      }

      @Override
      public void close() {
        env.close();
      }

      private <T> T reading(Function<Transaction, T> work) {
        Transaction reader = readers.get();
        reader.renew();
        try {
          return work.apply(reader);
        } finally {
          reader.reset();
        }
      }

      private <T> T writing(Function<Transaction, T> work) {
        try (Transaction writer = env.createWriteTransaction()) {
          T result = work.apply(writer);
          writer.commit();
          return result;
        }
      }
    };
  }
}
