package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.fusesource.leveldbjni.JniDBFactory;
import org.iq80.leveldb.CompressionType;
import org.iq80.leveldb.DB;
import org.iq80.leveldb.DBIterator;
import org.iq80.leveldb.Options;
import org.iq80.leveldb.ReadOptions;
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
    ReadOptions checked = new ReadOptions().verifyChecksums(true);

    return new Store() {
      @Override
      public byte[] get(String key) {
        return db.get(key.getBytes(UTF_8), checked);
      }

      @Override
      public void put(String key, byte[] value) {
        db.put(key.getBytes(UTF_8), value);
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
      public List<byte[]> scan(String start, int count) {
        List<byte[]> values = new ArrayList<>();
        try (DBIterator cursor = db.iterator(checked)) {
          for (cursor.seek(start.getBytes(UTF_8)); values.size() < count && cursor.hasNext(); ) {
            values.add(cursor.next().getValue());
          }
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        return values;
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
