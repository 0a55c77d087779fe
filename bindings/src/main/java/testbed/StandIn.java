package testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** What a binding talks to during a rehearsal, in place of the system. */
interface StandIn extends AutoCloseable {
  @Override
  void close() throws IOException, DBException;

  /** Turns the properties towards one. Null for a binding that has none: Nothing then takes its place. */
  static StandIn of(Properties properties, Path folder) throws Exception {
    Class<?> type = Class.forName(properties.getProperty("db"));
    boolean isOurs = Binding.class.isAssignableFrom(type);
    StandIn standIn = isOurs ? ((Binding) type.getConstructor().newInstance()).standIn(properties, folder) : null;
    if (standIn == null) {
      properties.setProperty("db", Nothing.class.getName());
    }
    return standIn;
  }

  /** Leaves only YCSB's own work. */
  final class Nothing extends DB {
    @Override
    public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
      return Status.OK;
    }

    @Override
    public Status scan(
        String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
      return Status.OK;
    }

    @Override
    public Status update(String table, String key, Map<String, ByteIterator> values) {
      return insert(table, key, values);
    }

    @Override
    public Status insert(String table, String key, Map<String, ByteIterator> values) {
      values.values().forEach(ByteIterator::toArray);
      return Status.OK;
    }

    @Override
    public Status delete(String table, String key) {
      return Status.OK;
    }
  }
}
