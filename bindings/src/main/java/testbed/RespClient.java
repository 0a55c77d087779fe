package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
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

/** The binding for kvnode and redis-server: one connection per thread, one round trip per operation. */
public final class RespClient extends Binding {
  private RespConnection connection;
  private boolean redis;
  private Batch batch;
  private Walk walk;

  @Override
  public void init() throws DBException {
    String server = getProperties().getProperty("resp.server", "kvnode");
    redis = server.equals("redis");
    if (!redis && !server.equals("kvnode")) {
      throw new DBException("resp.server must be kvnode or redis, not " + server);
    }
    batch = Batch.of(getProperties(), this::writeBatch);
    walk = Walk.of(getProperties());
    String host = required("resp.host");
    int port = (int) requiredNumber("resp.port");
    try {
      connection = new RespConnection(host, port);
      String password = getProperties().getProperty("resp.password");
      if (password != null) {
        connection.call(request("AUTH", getProperties().getProperty("resp.user", "default"), password));
      }
    } catch (IOException | RespConnection.ServerError e) {
      throw new DBException("cannot connect to " + host + " port " + port + ": " + e, e);
    }
  }

  @Override
  StandIn standIn(Properties properties, Path folder) throws IOException {
    return new RespStandIn(properties);
  }

  @Override
  public void cleanup() throws DBException {
    if (batch != null) {
      batch.finish();
    }
    try {
      connection.close();
    } catch (IOException e) {
      throw new DBException(e);
    }
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    return attempt("read", key, () -> {
      if (fields == null) {
        Object[] pairs = (Object[]) connection.call(request("HGETALL", key));
        addPairs(pairs, result);
        return found(pairs.length > 0);
      }
      Object[] values = (Object[]) connection.call(withNames(request("HMGET", key), fields));
      int index = 0;
      boolean any = false;
      for (String field : fields) {
        byte[] value = (byte[]) values[index++];
        if (value != null) {
          result.put(field, new ByteArrayByteIterator(value));
          any = true;
        }
      }
      return found(any);
    });
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    return attempt("insert", key, () -> {
      if (batch == null) {
        expectOk(withValues(request(redis ? "HMSET" : "INSERT", key), values));
      } else {
        batch.add(key, Records.encode(values));
      }
      return Status.OK;
    });
  }

  private void writeBatch(Map<String, byte[]> records) throws IOException, RespConnection.ServerError {
    expectOk(List.of("BATCH".getBytes(UTF_8), Records.encodeBatch(records)));
  }

  private void expectOk(List<byte[]> request) throws IOException, RespConnection.ServerError {
    Object reply = connection.call(request);
    if (!"OK".equals(reply)) {
      throw new IOException("unexpected reply " + reply);
    }
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return attempt("update", key, () -> {
      long reply = (Long) connection.call(withValues(request(redis ? "HSET" : "UPDATE", key), values));
      if (!redis) {
        return found(reply == 1);
      }
      // Redis cannot write a hash only if it exists, and a script would slow every update. HSET counts the fields it
      // added: if the record has no others, it was missing, and is taken away again.
      if (reply > 0 && reply == (Long) connection.call(request("HLEN", key))) {
        connection.call(request("DEL", key));
        return Status.NOT_FOUND;
      }
      return Status.OK;
    });
  }

  @Override
  public Status delete(String table, String key) {
    return attempt("delete", key, () -> found((Long) connection.call(request("DEL", key)) == 1));
  }

  @Override
  public Status scan(
      String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
    if (redis) {
      return Status.NOT_IMPLEMENTED;
    }
    return attempt("scan", start, () -> {
      List<byte[]> request = walk == null ? request("RANGE", start, Integer.toString(count)) : step(count);
      Object[] keysAndRecords = (Object[]) connection.call(withNames(request, fields == null ? List.of() : fields));
      for (int i = 1; i < keysAndRecords.length; i += 2) {
        HashMap<String, ByteIterator> record = new HashMap<>();
        addPairs((Object[]) keysAndRecords[i], record);
        result.add(record);
      }
      if (walk != null) {
        walk.stepped(result, result.size() > count ? new String((byte[]) keysAndRecords[2 * count], UTF_8) : null);
      }
      return found(keysAndRecords.length > 0);
    });
  }

  /** Any command, for what comes before a phase. */
  Object ask(List<String> words) throws IOException, RespConnection.ServerError {
    return connection.call(withNames(request(), words));
  }

  private List<byte[]> step(int count) {
    String start = walk.start() == null ? "" : walk.start();
    return request("WALK", walk.backward ? "backward" : "forward", Integer.toString(count + 1), start);
  }

  private static List<byte[]> request(String... words) {
    List<byte[]> request = new ArrayList<>();
    for (String word : words) {
      request.add(word.getBytes(UTF_8));
    }
    return request;
  }

  private static List<byte[]> withNames(List<byte[]> request, Collection<String> names) {
    names.forEach(name -> request.add(name.getBytes(UTF_8)));
    return request;
  }

  private static List<byte[]> withValues(List<byte[]> request, Map<String, ByteIterator> values) {
    values.forEach((name, value) -> {
      request.add(name.getBytes(UTF_8));
      request.add(value.toArray());
    });
    return request;
  }

  private static void addPairs(Object[] pairs, Map<String, ByteIterator> record) {
    for (int i = 0; i < pairs.length; i += 2) {
      record.put(new String((byte[]) pairs[i], UTF_8), new ByteArrayByteIterator((byte[]) pairs[i + 1]));
    }
  }
}
