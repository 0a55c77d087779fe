package testbed;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.Properties;
import site.ycsb.DBException;

/** The base of the in-process bindings. Of YCSB's threads, the first opens the Store and the last closes it. */
abstract class StoreClient extends RecordClient {
  private static Store store;
  private static Path directory;
  private static Throwable openFailure;
  private static int users;

  abstract Store open(Path directory) throws IOException, DBException;

  @Override
  final Store store() {
    return store;
  }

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
    super.init();
  }

  @Override
  public final void cleanup() throws DBException {
    try {
      super.cleanup();
    } finally {
      closeIfLast();
    }
  }

  private static void closeIfLast() throws DBException {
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
}
