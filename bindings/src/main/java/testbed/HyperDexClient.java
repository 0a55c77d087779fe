package testbed;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DBException;
import site.ycsb.Status;

/** The binding for HyperDex 1.0.dev. It reaches the client by reflection, so it compiles without HyperDex. */
public final class HyperDexClient extends Binding {
  private Object client;
  private Method get;
  private Method put;
  private Method del;
  private Method getBytes;

  @Override
  public void init() throws DBException {
    String host = required("hyperdex.host");
    int port = (int) requiredNumber("hyperdex.port");
    try {
      Class<?> type = Class.forName("hyperclient.HyperClient");
      get = type.getMethod("get", Object.class, Object.class);
      put = type.getMethod("put", Object.class, Object.class, Map.class);
      del = type.getMethod("del", Object.class, Object.class);
      getBytes = Class.forName("hyperclient.ByteArray").getMethod("getBytes");
      client = type.getConstructor(String.class, int.class).newInstance(host, port);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new DBException("cannot load HyperDex's client, which needs PREFIX/share/java/hyperclient-*.jar on the "
          + "class path and -Djava.library.path=PREFIX/lib: " + (e.getCause() == null ? e : e.getCause()), e);
    }
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return attempt("read", key, () -> {
      Map<?, ?> record = (Map<?, ?>) call(get, table, key);
      if (record == null) {
        return Status.NOT_FOUND;
      }
      for (Map.Entry<?, ?> field : record.entrySet()) {
        String name = field.getKey().toString();
        if (fields == null || fields.contains(name)) {
          result.put(name, new ByteArrayByteIterator((byte[]) getBytes.invoke(field.getValue())));
        }
      }
      return Status.OK;
    });
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    return attempt("insert", key, () -> write(table, key, values));
  }

  /** A put, as in the study: it keeps the other fields, and creates a missing record. */
  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return attempt("update", key, () -> write(table, key, values));
  }

  @Override
  public Status delete(String table, String key) {
    return attempt("delete", key, () -> found((Boolean) call(del, table, key)));
  }

  @Override
  public Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    return Status.NOT_IMPLEMENTED;
  }

  private Status write(String space, String key, Map<String, ByteIterator> values) throws Exception {
    Map<String, byte[]> attributes = new HashMap<>();
    values.forEach((name, value) -> attributes.put(name, value.toArray()));
    if (!(Boolean) call(put, space, key, attributes)) {
      throw new DBException("HyperDex refused the put");
    }
    return Status.OK;
  }

  private Object call(Method method, Object... arguments) throws Exception {
    try {
      return method.invoke(client, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception ? (Exception) e.getCause() : e;
    }
  }
}
