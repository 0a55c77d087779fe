package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;
import site.ycsb.DBException;

/** RocksDB through its own Java binding, set up as kvnode's is. */
public final class RocksDbJniClient extends StoreClient {
  private interface Call<T> {
    T run() throws RocksDBException;
  }

  @Override
  Store open(Path directory) throws DBException {
    RocksDB.loadLibrary();
    BlockBasedTableConfig table = new BlockBasedTableConfig().setFilterPolicy(new BloomFilter(10));
    cacheBytes().ifPresent(bytes -> table.setBlockCache(new LRUCache(bytes)));
    Options options = new Options()
        .setCreateIfMissing(true)
        .setCompressionType(CompressionType.NO_COMPRESSION)
        .setWriteBufferSize(requiredNumber("store.write_buffer"))
        .setAllowFAllocate(false) // or space that it has only reserved would count as data
        .setTableFormatConfig(table);
    RocksDB db = unchecked(() -> RocksDB.open(options, directory.toString()));

    return new Store() {
      @Override
      public byte[] get(String key) {
        return unchecked(() -> db.get(key.getBytes(UTF_8)));
      }

      @Override
      public void put(String key, byte[] value) {
        unchecked(() -> {
          db.put(key.getBytes(UTF_8), value);
          return null;
        });
      }

      @Override
      public void putAll(Map<String, byte[]> records) {
        unchecked(() -> {
          try (WriteBatch batch = new WriteBatch(); WriteOptions unflushed = new WriteOptions()) {
            for (Map.Entry<String, byte[]> record : records.entrySet()) {
              batch.put(record.getKey().getBytes(UTF_8), record.getValue());
            }
            db.write(unflushed, batch);
            return null;
          }
        });
      }

      @Override
      public boolean remove(String key) {
        return get(key) != null && unchecked(() -> {
          db.delete(key.getBytes(UTF_8));
          return true;
        });
      }

      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        return unchecked(() -> {
          try (RocksIterator cursor = db.newIterator()) {
            if (start == null && backward) {
              cursor.seekToLast();
            } else {
              cursor.seek(start == null ? new byte[0] : start.getBytes(UTF_8));
            }
            for (Runnable onward = backward ? cursor::prev : cursor::next; cursor.isValid(); onward.run()) {
              values.add(cursor.value());
              if (values.size() == count) {
                return new String(cursor.key(), UTF_8);
              }
            }
            cursor.status();
            return null;
          }
        });
      }

      @Override
      public void close() {
        unchecked(() -> {
          db.closeE();
          return null;
        });
      }
    };
  }

  private static <T> T unchecked(Call<T> call) {
    try {
      return call.run();
    } catch (RocksDBException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }
}
