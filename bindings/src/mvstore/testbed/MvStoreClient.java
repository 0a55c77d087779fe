package testbed;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.h2.mvstore.Cursor;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.type.ByteArrayDataType;
import org.h2.mvstore.type.StringDataType;
import site.ycsb.DBException;

/** H2's MVStore, which commits in the background. */
public final class MvStoreClient extends StoreClient {
  @Override
  Store open(Path directory) throws DBException {
    MVStore.Builder builder = new MVStore.Builder().fileName(directory.resolve("data.mv").toString());
    cacheBytes().ifPresent(bytes -> builder.cacheSize((int) Math.max(1, bytes >> 20)));
    MVStore file = builder.open();
    MVMap<String, byte[]> map = file.openMap("records",
        new MVMap.Builder<String, byte[]>().keyType(StringDataType.INSTANCE).valueType(ByteArrayDataType.INSTANCE));

    return new Store() {
      @Override
      public byte[] get(String key) {
        return pinned(() -> map.get(key));
      }

      @Override
      public void put(String key, byte[] value) {
        pinned(() -> map.put(key, value));
      }

      @Override
      public boolean remove(String key) {
        return pinned(() -> map.remove(key)) != null;
      }

      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        return pinned(() -> {
          for (Cursor<String, byte[]> cursor = map.cursor(start, null, backward); cursor.hasNext(); ) {
            String key = cursor.next();
            values.add(cursor.getValue());
            if (values.size() == count) {
              return key;
            }
          }
          return null;
        });
      }

      @Override
      public void close() {
        file.close();
      }

      /** Keeps the background compaction from dropping the pages that a slow operation has yet to read. */
      private <T> T pinned(Supplier<T> operation) {
        MVStore.TxCounter version = file.registerVersionUsage();
        try {
          return operation.get();
        } finally {
          file.deregisterVersionUsage(version);
        }
      }
    };
  }
}
