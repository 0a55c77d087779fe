package testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DBException;
import site.ycsb.Status;

/** The binding for SQL databases: a row per record, a connection per thread, a prepared statement per operation. */
public final class JdbcClient extends Binding {
  private static final String KEY = "ycsb_key";
  private static final String REHEARSES = "jdbc.rehearses";

  private final List<String> allFields = new ArrayList<>();
  private final Map<String, PreparedStatement> prepared = new HashMap<>();
  private Connection connection;

  @Override
  public void init() throws DBException {
    Properties properties = getProperties();
    String prefix = identifier("fieldnameprefix", "field");
    identifier("table", "usertable");
    for (int i = 0; i < Integer.parseInt(properties.getProperty("fieldcount", "10")); i++) {
      allFields.add(prefix + i);
    }
    try {
      connection = DriverManager.getConnection(
          required("jdbc.url"), properties.getProperty("jdbc.user"), properties.getProperty("jdbc.password"));
      if (properties.containsKey(REHEARSES)) {
        statement("CREATE TEMPORARY TABLE " + properties.getProperty("table") + columns()).execute();
      }
    } catch (SQLException e) {
      throw new DBException("cannot connect: " + e.getMessage(), e);
    }
  }

  /** A temporary table, which only its own connection sees, and which goes with that. Not every server allows one. */
  @Override
  StandIn standIn(Properties properties, Path folder) {
    properties.setProperty(REHEARSES, "true");
    properties.setProperty("table", "testbed_rehearsal");
    setProperties(properties);
    try {
      try {
        init();
      } finally {
        cleanup();
      }
    } catch (DBException e) {
      return null;
    }
    return () -> {};
  }

  @Override
  public void cleanup() throws DBException {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException e) {
      throw new DBException(e);
    }
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return attempt("read", key, () -> {
      Collection<String> names = fields == null ? allFields : fields;
      PreparedStatement query = statement(select(table, names) + " = ?");
      query.setString(1, key);
      try (ResultSet rows = query.executeQuery()) {
        return found(next(rows, names, result));
      }
    });
  }

  @Override
  public Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return attempt("scan", start, () -> {
      Collection<String> names = fields == null ? allFields : fields;
      PreparedStatement query = statement(select(table, names) + " >= ? ORDER BY " + KEY + " LIMIT ?");
      query.setString(1, start);
      query.setInt(2, count);
      try (ResultSet rows = query.executeQuery()) {
        for (HashMap<String, ByteIterator> row; next(rows, names, row = new HashMap<>()); ) {
          result.add(row);
        }
      }
      return found(!result.isEmpty());
    });
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    String columns = String.join(", ", values.keySet()) + ", " + KEY;
    String sql = "INSERT INTO " + table + " (" + columns + ") VALUES (" + "?, ".repeat(values.size()) + "?)";
    return attempt("insert", key, () -> write(sql, values, key));
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    String sql = "UPDATE " + table + " SET " + String.join(" = ?, ", values.keySet()) + " = ? WHERE " + KEY + " = ?";
    return attempt("update", key, () -> write(sql, values, key));
  }

  @Override
  public Status delete(String table, String key) {
    return attempt("delete", key, () -> write("DELETE FROM " + table + " WHERE " + KEY + " = ?", Map.of(), key));
  }

  /** Makes the table if it is missing. A table of that name without our columns is an error. */
  boolean createAndFindRows(String table) throws SQLException {
    statement("CREATE TABLE IF NOT EXISTS " + table + columns()).execute();
    try (ResultSet rows = statement(select(table, allFields) + " IS NOT NULL LIMIT 1").executeQuery()) {
      return rows.next();
    }
  }

  /** Those of the keys that have a row. */
  List<String> existing(String table, List<String> keys) throws SQLException {
    PreparedStatement query = statement(select(table, List.of(KEY)) + " IN (?" + ", ?".repeat(keys.size() - 1) + ")");
    for (int i = 0; i < keys.size(); i++) {
      query.setString(i + 1, keys.get(i));
    }
    List<String> found = new ArrayList<>();
    try (ResultSet rows = query.executeQuery()) {
      while (rows.next()) {
        found.add(rows.getString(1));
      }
    }
    return found;
  }

  /** Deleting the rows would leave them for the load to vacuum. */
  void recreate(String table) throws SQLException {
    statement("DROP TABLE " + table).execute();
    createAndFindRows(table);
  }

  private String columns() {
    String type = " " + getProperties().getProperty("jdbc.column_type", "TEXT");
    return " (" + KEY + " VARCHAR(255) PRIMARY KEY, " + String.join(type + ", ", allFields) + type + ")";
  }

  /** These names go into SQL as they stand. */
  private String identifier(String property, String fallback) throws DBException {
    String name = getProperties().getProperty(property, fallback);
    if (!name.matches("[A-Za-z_][A-Za-z0-9_]*")) {
      throw new DBException("the property " + property + " may have only letters, digits and underscores");
    }
    return name;
  }

  private static String select(String table, Collection<String> names) {
    return "SELECT " + String.join(", ", names) + " FROM " + table + " WHERE " + KEY;
  }

  private PreparedStatement statement(String sql) throws SQLException {
    PreparedStatement statement = prepared.get(sql);
    if (statement == null) {
      prepared.put(sql, statement = connection.prepareStatement(sql));
    }
    return statement;
  }

  private Status write(String sql, Map<String, ByteIterator> values, String key) throws SQLException {
    PreparedStatement statement = statement(sql);
    int index = 0;
    for (ByteIterator value : values.values()) {
      statement.setString(++index, new String(value.toArray(), ISO_8859_1)); // YCSB's values are ASCII
    }
    statement.setString(++index, key);
    return found(statement.executeUpdate() > 0);
  }

  private static boolean next(ResultSet rows, Collection<String> names, Map<String, ByteIterator> record)
      throws SQLException {
    if (!rows.next()) {
      return false;
    }
    int index = 0;
    for (String name : names) {
      String value = rows.getString(++index);
      if (value != null) {
        record.put(name, new ByteArrayByteIterator(value.getBytes(ISO_8859_1)));
      }
    }
    return true;
  }
}
