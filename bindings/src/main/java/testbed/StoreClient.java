package testbed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.Properties;
import site.ycsb.DBException;

/** The base of the in-process bindings. Of YCSB's threads, the first opens the Store and the last closes it. */
abstract class StoreClient extends RecordClient {
  private static Store store;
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
          store = open(Files.createDirectories(Path.of(required("store.dir"))));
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

  /** A store of the same kind in the folder, which stays open for the whole rehearsal. */
  @Override
  final StandIn standIn(Properties properties, Path folder) {
    properties.setProperty("store.dir", folder.resolve("store").toString());
    properties.replace("store.map_size", Integer.toString(1 << 30));
    int mostKeys = 2 * Integer.parseInt(properties.getProperty("operationcount")) + 100;
    properties.replace("store.entries", Integer.toString(mostKeys));
    setProperties(properties);
    return StoreClient::closeIfLast;
  }

  @Override
  public final void cleanup() throws DBException {
    try {
      super.cleanup();
    } finally {
      closeIfLast();
    }
  }

  private static synchronized void closeIfLast() throws DBException {
    if (--users == 0 && store != null) {
      try {
        store.close();
      } catch (RuntimeException e) {
        throw new DBException("cannot close the store: " + e, e);
      }
    }
  }
}
