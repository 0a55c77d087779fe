package testbed;

import java.nio.file.Path;
import java.util.Properties;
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
  StandIn standIn(Properties properties, Path folder) {
    Embedded.useStandIn(true);
    return () -> Embedded.useStandIn(false);
  }

  @Override
  Store store() {
    return engine;
  }
}
