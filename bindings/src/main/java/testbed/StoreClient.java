package testbed;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import java.util.stream.Stream;
import site.ycsb.ByteIterator;
import site.ycsb.DBException;
import site.ycsb.Status;

/** The base of the in-process bindings. YCSB makes one per thread, and they share one Store. */
abstract class StoreClient extends Binding {
  /** Writers of one key take turns, which makes read-merge-write atomic on any engine. */
  private static final Object[] KEY_LOCKS = Stream.generate(Object::new).limit(4096).toArray();

  private static Store store;
  private static Path directory;
  private static Throwable openFailure;
  private static int users;

  abstract Store open(Path directory) throws IOException, DBException;

  final OptionalLong cacheBytes() throws DBException {
    boolean set = getProperties().containsKey("store.cache");
    return set ? OptionalLong.of(requiredNumber("store.cache")) : OptionalLong.empty();
  }

  /** Opens the store. YCSB calls this before it starts its clock and init after, and opening can take seconds. */
  @Override
  public final void setProperties(Properties properties) {
    super.setProperties(properties);
    synchronized (StoreClient.class) {
      if (users++ == 0) {
        try {
          directory = Files.createDirectories(Path.of(required("store.dir")));
          store = open(directory);
        } catch (Exception | LinkageError | AssertionError e) {
          openFailure = e;
        }
      }
    }
  }

  @Override
  public final void init() throws DBException {
    if (openFailure != null) {
      throw new DBException("cannot open the store: " + openFailure, openFailure);
    }
  }

  @Override
  public final void cleanup() throws DBException {
    synchronized (StoreClient.class) {
      if (--users == 0) {
        try {
          store.close();
          flushFiles();
        } catch (IOException | RuntimeException e) {
          throw new DBException("cannot close the store: " + e, e);
        }
      }
    }
  }

  /** Some engines flush when they close, inside YCSB's runtime. So that they compare fairly, all do. */
  private static void flushFiles() throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, Files::isRegularFile)) {
      for (Path file : files) {
        try (FileChannel channel = FileChannel.open(file)) {
          channel.force(false);
        }
      }
    }
  }

  @Override
  public final Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return attempt("read", key, () -> {
      byte[] record = store.get(key);
      if (record != null) {
        result.putAll(Records.decode(record, fields));
      }
      return found(record != null);
    });
  }

  @Override
  public final Status insert(String table, String key, Map<String, ByteIterator> values) {
    return attempt("insert", key, () -> {
      byte[] record = Records.encode(values);
      synchronized (lockFor(key)) {
        store.put(key, record);
      }
      return Status.OK;
    });
  }

  @Override
  public final Status update(String table, String key, Map<String, ByteIterator> values) {
    return attempt("update", key, () -> {
      synchronized (lockFor(key)) {
        byte[] record = store.get(key);
        if (record != null) {
          Map<String, ByteIterator> fields = Records.decode(record, null);
          fields.putAll(values);
          store.put(key, Records.encode(fields));
        }
        return found(record != null);
      }
    });
  }

  @Override
  public final Status delete(String table, String key) {
    return attempt("delete", key, () -> {
      synchronized (lockFor(key)) {
        return found(store.remove(key));
      }
    });
  }

  @Override
  public final Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return attempt("scan", start, () -> {
      List<byte[]> records = store.scan(start, count);
      if (records == null) {
        return Status.NOT_IMPLEMENTED;
      }
      records.forEach(record -> result.add(Records.decode(record, fields)));
      return found(!records.isEmpty());
    });
  }

  private static Object lockFor(String key) {
    return KEY_LOCKS[Math.floorMod(key.hashCode(), KEY_LOCKS.length)];
  }
}
