package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.fusesource.leveldbjni.JniDBFactory;
import org.iq80.leveldb.CompressionType;
import org.iq80.leveldb.DB;
import org.iq80.leveldb.DBIterator;
import org.iq80.leveldb.Options;
import org.iq80.leveldb.WriteBatch;
import site.ycsb.DBException;

/** The LevelDB of 2013 that LevelDB JNI brings, set up as kvnode's is. It offers no Bloom filter. */
public final class LevelDbJniClient extends StoreClient {
  @Override
  Store open(Path directory) throws IOException, DBException {
    Options options = new Options()
        .createIfMissing(true)
        .compressionType(CompressionType.NONE)
        .writeBufferSize(Math.toIntExact(requiredNumber("store.write_buffer")));
    cacheBytes().ifPresent(options::cacheSize);
    DB db = JniDBFactory.factory.open(directory.toFile(), options);

    return new Store() {
      @Override
      public byte[] get(String key) {
        return db.get(key.getBytes(UTF_8));
      }

      @Override
      public void put(String key, byte[] value) {
        db.put(key.getBytes(UTF_8), value);
      }

      @Override
      public void putAll(Map<String, byte[]> records) {
        try (WriteBatch batch = db.createWriteBatch()) {
          records.forEach((key, value) -> batch.put(key.getBytes(UTF_8), value));
          db.write(batch);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }

      @Override
      public boolean remove(String key) {
        boolean exists = get(key) != null;
        if (exists) {
          db.delete(key.getBytes(UTF_8));
        }
        return exists;
      }

      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        try (DBIterator cursor = db.iterator()) {
          if (start == null && backward) {
            cursor.seekToLast();
          } else if (start == null) {
            cursor.seekToFirst();
          } else {
            cursor.seek(start.getBytes(UTF_8));
          }
          // next returns the entry that it leaves, and prev the one that it comes to.
          while (backward && !values.isEmpty() ? cursor.hasPrev() : cursor.hasNext()) {
            Map.Entry<byte[], byte[]> entry =
                !backward ? cursor.next() : values.isEmpty() ? cursor.peekNext() : cursor.prev();
            values.add(entry.getValue());
            if (values.size() == count) {
              return new String(entry.getKey(), UTF_8);
            }
          }
          return null;
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }

      @Override
      public void close() {
        try {
          db.close();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    };
  }
}
