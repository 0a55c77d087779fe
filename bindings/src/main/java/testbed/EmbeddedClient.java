package testbed;

import site.ycsb.DBException;

/** The binding for a kvnode engine in this JVM, which Embedded has opened. */
public final class EmbeddedClient extends RecordClient {
  private Store engine;

  @Override
  public void init() throws DBException {
    if (!Embedded.isOpen()) {
      throw new DBException("no engine is open in this JVM: start the program through testbed.Embedded");
    }
    engine = new EmbeddedStore();
    super.init();
  }

  @Override
  Store store() {
    return engine;
  }
}
