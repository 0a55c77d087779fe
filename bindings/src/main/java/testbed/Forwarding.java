package testbed;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** Passes operations, and the clean-up, to a binding that is already initialised. */
class Forwarding extends DB {
  private final DB binding;

  Forwarding(DB binding) {
    this.binding = binding;
  }

  /** Sees the outcome of each read and scan. */
  Status fetched(Status status) {
    return status;
  }

  /** Carries out each insert and update, and may first replace its values. */
  Status write(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
    return send.get();
  }

  /** Carries out each delete. */
  Status erase(String key, Supplier<Status> send) {
    return send.get();
  }

  @Override
  public void cleanup() throws DBException {
    binding.cleanup();
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return fetched(binding.read(table, key, fields, result));
  }

  @Override
  public Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return fetched(binding.scan(table, start, count, fields, result));
  }

  @Override
  public final Status insert(String table, String key, Map<String, ByteIterator> values) {
    return write(key, values, () -> binding.insert(table, key, values));
  }

  @Override
  public final Status update(String table, String key, Map<String, ByteIterator> values) {
    return write(key, values, () -> binding.update(table, key, values));
  }

  @Override
  public final Status delete(String table, String key) {
    return erase(key, () -> binding.delete(table, key));
  }
}
