package testbed;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.measurements.Measurements;

/**
 * Comes before a load into somebody else's server. It fails if the load would write over records, or with
 * room.replace=true deletes them. It extends the workload to build the same keys.
 */
public final class MakeRoom extends KeyedWorkload {
  private static final long MOST_KEYS_TRIED = 100_000;

  private MakeRoom() {}

  public static void main(String[] arguments) {
    Measurements.setProperties(new Properties()); // CoreWorkload's constructor needs them
    String obstacle;
    try {
      obstacle = new MakeRoom().run(Arguments.properties(List.of(arguments)));
    } catch (Exception | LinkageError e) {
      obstacle = "cannot use the server: " + e.toString().replaceAll("\\s+", " ");
    }
    if (obstacle != null) {
      System.err.println(obstacle);
    }
    System.exit(obstacle == null ? 0 : 1); // also ends any thread that a binding has left running
  }

  /** Returns what stands in the way, or null. */
  private String run(Properties properties) throws Exception {
    properties.setProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform"); // others take long to set up
    init(properties);
    boolean replace = Boolean.parseBoolean(properties.getProperty("room.replace"));
    DB db = Arguments.binding(properties);
    db.init();
    String field = properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT) + 0;
    String obstacle = db instanceof JdbcClient ? inTable((JdbcClient) db, replace) : amongKeys(db, field, replace);
    db.cleanup();
    return obstacle;
  }

  private String inTable(JdbcClient db, boolean replace) throws SQLException {
    if (!db.createAndFindRows(table)) {
      return null;
    }
    if (!replace) {
      return "the table " + table + " has rows. Name another with -p table=NAME, or have it dropped with "
          + "--set replace=true";
    }
    db.recreate(table);
    return null;
  }

  private String amongKeys(DB db, String field, boolean replace) {
    long tried = Math.min(recordcount, MOST_KEYS_TRIED);
    for (long i = 0; i < tried; i++) {
      String key = buildKeyName(i * (recordcount - 1) / Math.max(1, tried - 1));
      if (!holds(db, key, field)) {
        continue;
      }
      if (!replace) {
        return "the server already holds the key " + key + ". Use an empty server, or have the workload's keys "
            + "deleted with --set replace=true";
      }
      for (long number = 0; number < recordcount; number++) {
        db.delete(table, buildKeyName(number));
      }
      break;
    }
    return null;
  }

  /** Some bindings answer a missing key with OK or ERROR, and some answer null, for all fields, with none. */
  private boolean holds(DB db, String key, String field) {
    Map<String, ByteIterator> record = new HashMap<>();
    if (Status.OK.equals(db.read(table, key, null, record)) && record.isEmpty()) {
      db.read(table, key, Set.of(field), record);
    }
    return !record.isEmpty();
  }
}
