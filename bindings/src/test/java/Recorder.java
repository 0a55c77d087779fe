import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.Vector;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** A fake binding that stores nothing. Each thread's requests go to a file of their own in the current folder. */
public final class Recorder extends DB {
  private final StringBuilder requests = new StringBuilder();

  private Status note(String operation, String key, long size, Object fields) {
    requests.append(operation).append('\t').append(key).append('\t').append(size).append('\t').append(fields).append('\n');
    return Status.OK;
  }

  private Status write(String operation, String key, Map<String, ByteIterator> values) {
    long bytes = values.values().stream().mapToLong(value -> value.toArray().length).sum();
    return note(operation, key, bytes, new TreeMap<>(values).keySet());
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return note("read", key, 0, fields);
  }

  @Override
  public Status scan(String table, String key, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return note("scan", key, count, fields);
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return write("update", key, values);
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    return write("insert", key, values);
  }

  @Override
  public Status delete(String table, String key) {
    return note("delete", key, 0, null);
  }

  @Override
  public void cleanup() throws DBException {
    try {
      Files.writeString(Files.createTempFile(Path.of("."), "thread", ".requests"), requests);
    } catch (IOException e) {
      throw new DBException(e);
    }
  }
}
