import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.StringByteIterator;

/**
 * Lets tests call a binding: java Driver CLASS PROPERTIES. Each input line is a method and its arguments, with fields
 * as name:base64. Each output line is the status and then the records, each as name:base64,name:base64.
 */
public final class Driver {
  private static final String TABLE = "usertable";
  private static final int THREADS = 4;

  public static void main(String[] arguments) throws Exception {
    Properties properties = new Properties();
    properties.load(new FileReader(arguments[1]));
    List<DB> clients = new ArrayList<>();
    while (clients.size() < THREADS) {
      DB db = Class.forName(arguments[0]).asSubclass(DB.class).getConstructor().newInstance();
      db.setProperties(properties);
      db.init();
      clients.add(db);
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Vector<HashMap<String, ByteIterator>> records = new Vector<>();
      Status status = call(clients, line.split(" "), records);
      System.out.println(status.getName() + records.stream().map(Driver::format).collect(Collectors.joining()));
    }
    for (DB db : clients) {
      db.cleanup();
    }
    System.exit(0);
  }

  private static Status call(List<DB> clients, String[] words, Vector<HashMap<String, ByteIterator>> records)
      throws Exception {
    DB db = clients.get(0);
    String key = words[1];
    switch (words[0]) {
      case "insert":
        return db.insert(TABLE, key, values(words));
      case "update":
        return db.update(TABLE, key, values(words));
      case "delete":
        return db.delete(TABLE, key);
      case "read":
        records.add(new HashMap<>());
        return db.read(TABLE, key, names(words, 2), records.get(0));
      case "scan":
        return db.scan(TABLE, key, Integer.parseInt(words[2]), names(words, 3), records);
      case "race":
        return race(clients, key);
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  /** Each thread counts up in its own field of one record, and must always read back what it last wrote. */
  private static Status race(List<DB> clients, String key) throws Exception {
    List<Callable<Boolean>> counters = new ArrayList<>();
    for (DB db : clients) {
      String field = "field" + counters.size();
      counters.add(() -> {
        for (int i = 0; i < 200; i++) {
          Map<String, ByteIterator> record = new HashMap<>();
          if (!db.update(TABLE, key, Map.of(field, new StringByteIterator("" + i))).isOk()
              || !db.read(TABLE, key, null, record).isOk()
              || !record.get(field).toString().equals("" + i)) {
            return false;
          }
        }
        return true;
      });
    }
    for (Future<Boolean> outcome : Executors.newFixedThreadPool(THREADS).invokeAll(counters)) {
      if (!outcome.get()) {
        return Status.UNEXPECTED_STATE;
      }
    }
    return Status.OK;
  }

  private static Set<String> names(String[] words, int first) {
    return words.length == first ? null : Set.of(Arrays.copyOfRange(words, first, words.length));
  }

  private static Map<String, ByteIterator> values(String[] words) {
    Map<String, ByteIterator> values = new HashMap<>();
    for (String word : names(words, 2)) {
      String[] pair = word.split(":", 2);
      values.put(pair[0], new ByteArrayByteIterator(Base64.getDecoder().decode(pair[1])));
    }
    return values;
  }

  private static String format(Map<String, ByteIterator> record) {
    return record.entrySet().stream()
        .map(field -> field.getKey() + ":" + Base64.getEncoder().encodeToString(field.getValue().toArray()))
        .collect(Collectors.joining(",", " ", ""));
  }
}
