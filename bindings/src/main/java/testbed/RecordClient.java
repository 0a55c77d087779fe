package testbed;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import java.util.stream.Stream;
import site.ycsb.ByteIterator;
import site.ycsb.DBException;
import site.ycsb.Status;

/** YCSB's operations on a Store, which holds each record as one value. */
abstract class RecordClient extends Binding {
  /** Writers of one key take turns, which makes read-merge-write atomic on any engine. */
  private static final Object[] KEY_LOCKS = Stream.generate(Object::new).limit(4096).toArray();

  private Batch batch;
  private Walk walk;

  abstract Store store();

  @Override
  public void init() throws DBException {
    batch = Batch.of(getProperties(), store()::putAll);
    walk = Walk.of(getProperties());
  }

  @Override
  public void cleanup() throws DBException {
    if (batch != null) {
      batch.finish();
    }
  }

  @Override
  public final Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return attempt("read", key, () -> {
      byte[] record = store().get(key);
      if (record != null) {
        Records.decode(record, fields, result);
      }
      return found(record != null);
    });
  }

  @Override
  public final Status insert(String table, String key, Map<String, ByteIterator> values) {
    return attempt("insert", key, () -> {
      byte[] record = Records.encode(values);
      if (batch != null) {
        batch.add(key, record);
        return Status.OK;
      }
      synchronized (lockFor(key)) {
        store().put(key, record);
      }
      return Status.OK;
    });
  }

  @Override
  public final Status update(String table, String key, Map<String, ByteIterator> values) {
    return attempt("update", key, () -> {
      synchronized (lockFor(key)) {
        return found(store().update(key, record -> {
          Map<String, ByteIterator> fields = Records.decode(record, null, new HashMap<>());
          fields.putAll(values);
          return Records.encode(fields);
        }));
      }
    });
  }

  @Override
  public final Status delete(String table, String key) {
    return attempt("delete", key, () -> {
      synchronized (lockFor(key)) {
        return found(store().remove(key));
      }
    });
  }

  @Override
  public final Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return attempt("scan", start, () -> {
      List<byte[]> records = new ArrayList<>();
      try {
        if (walk == null) {
          store().scan(start, count, false, records);
        } else {
          walk.stepped(records, store().scan(walk.start(), count + 1, walk.backward, records));
        }
      } catch (UnsupportedOperationException e) {
        return Status.NOT_IMPLEMENTED;
      }
      records.forEach(record -> result.add(Records.decode(record, fields, new HashMap<>())));
      return found(!records.isEmpty());
    });
  }

  private static Object lockFor(String key) {
    return KEY_LOCKS[Math.floorMod(key.hashCode(), KEY_LOCKS.length)];
  }
}
