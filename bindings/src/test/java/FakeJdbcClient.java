import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.StringByteIterator;

/**
 * A fake of YCSB's JDBC binding over a full table: a read that names no fields succeeds and returns none.
 * With fake.upper=true, the fields come back in upper case, as SQL columns do in some databases.
 */
public final class FakeJdbcClient extends DB {
  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    boolean upper = Boolean.parseBoolean(getProperties().getProperty("fake.upper"));
    String value = "x".repeat(Integer.parseInt(getProperties().getProperty("fake.length")));
    for (String field : fields == null ? Set.<String>of() : fields) {
      result.put(upper ? field.toUpperCase(Locale.ROOT) : field, new StringByteIterator(value));
    }
    return Status.OK;
  }

  @Override
  public Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return Status.NOT_IMPLEMENTED;
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    return Status.NOT_IMPLEMENTED;
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return Status.NOT_IMPLEMENTED;
  }

  @Override
  public Status delete(String table, String key) {
    return Status.NOT_IMPLEMENTED;
  }
}
