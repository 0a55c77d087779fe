package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import jetbrains.exodus.ArrayByteIterable;
import jetbrains.exodus.ByteIterable;
import jetbrains.exodus.env.Cursor;
import jetbrains.exodus.env.Environment;
import jetbrains.exodus.env.EnvironmentConfig;
import jetbrains.exodus.env.Environments;
import jetbrains.exodus.env.StoreConfig;
import site.ycsb.DBException;

/** JetBrains Xodus: a B-tree in an append-only log, one transaction per operation. */
public final class XodusClient extends StoreClient {
  @Override
  Store open(Path directory) throws DBException {
    EnvironmentConfig config = new EnvironmentConfig().setLogDurableWrite(false).setManagementEnabled(false);
    cacheBytes().ifPresent(config::setMemoryUsage);
    Environment env = Environments.newInstance(directory.toFile(), config);
    var tree = env.computeInTransaction(txn -> env.openStore("records", StoreConfig.WITHOUT_DUPLICATES, txn));

    return new Store() {
      @Override
      public byte[] get(String key) {
        return env.computeInReadonlyTransaction(txn -> {
          ByteIterable value = tree.get(txn, entry(key));
          return value == null ? null : copy(value);
        });
      }

      @Override
      public void put(String key, byte[] value) {
        // Exclusive, because concurrent transactions always conflict and would be replayed.
        env.executeInExclusiveTransaction(txn -> tree.put(txn, entry(key), new ArrayByteIterable(value)));
      }

      @Override
      public void putAll(Map<String, byte[]> records) {
        env.executeInExclusiveTransaction(
            txn -> records.forEach((key, value) -> tree.put(txn, entry(key), new ArrayByteIterable(value))));
      }

      @Override
      public boolean remove(String key) {
        return env.computeInExclusiveTransaction(txn -> tree.delete(txn, entry(key)));
      }

      @Override
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        return env.computeInReadonlyTransaction(txn -> {
          try (Cursor cursor = tree.openCursor(txn)) {
            boolean exists = start != null
                ? cursor.getSearchKeyRange(entry(start)) != null
                : backward ? cursor.getLast() : cursor.getNext();
            for (; exists; exists = backward ? cursor.getPrev() : cursor.getNext()) {
              values.add(copy(cursor.getValue()));
              if (values.size() == count) {
                return new String(copy(cursor.getKey()), UTF_8);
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
    };
  }

  private static ByteIterable entry(String key) {
    return new ArrayByteIterable(key.getBytes(UTF_8));
  }

  private static byte[] copy(ByteIterable value) {
    return Arrays.copyOf(value.getBytesUnsafe(), value.getLength());
  }
}
