package testbed;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.Client;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** A binding for each of YCSB's threads. They are open before its clock starts, which would count connecting. */
final class Bindings {
  private static final Queue<DB> WAITING = new ArrayDeque<>();
  private static boolean stayOpen;
  private static Runnable afterTheLast;

  final List<DB> all = new ArrayList<>();

  interface Work {
    void with(DB db) throws Exception;
  }

  /** What YCSB is given as its binding: each instance takes over one of those that were handed out. */
  public static final class Next extends Forwarding {
    private final DB binding;
    private boolean expectsMisses;
    private boolean replays;

    public Next() {
      this(WAITING.remove());
    }

    private Next(DB binding) {
      super(binding);
      this.binding = binding;
      if (WAITING.isEmpty()) {
        afterTheLast.run();
      }
    }

    @Override
    public void setProperties(Properties properties) {
      super.setProperties(properties);
      expectsMisses = Mix.weight(properties, "MISSINGREAD") > 0;
      replays = properties.containsKey(Trace.FOLDER);
    }

    /** YCSB counts the status that this gives it, so a miss that was asked for must be OK by then. */
    @Override
    public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
      if (!(replays ? Trace.expectsNoRecord() : expectsMisses && key.endsWith(ChangingWorkload.MISSING))) {
        return super.read(table, key, fields, result);
      }
      Status status = Foreign.readWhatMayBeMissing(binding, table, key, fields, result);
      return Status.NOT_FOUND.equals(status) ? Status.OK : Status.OK.equals(status) ? Status.UNEXPECTED_STATE : status;
    }

    /** A trace may scan from a key that it has deleted, or delete it again. */
    @Override
    Status fetched(Status status) {
      return replays && Status.NOT_FOUND.equals(status) && Trace.expectsNoRecord() ? Status.OK : status;
    }

    @Override
    Status erase(String key, Supplier<Status> send) {
      return fetched(send.get());
    }

    @Override
    public void cleanup() throws DBException {
      if (!stayOpen) {
        super.cleanup();
      }
    }
  }

  private Bindings() {}

  /** As YCSB shares the operations out. It starts no thread that would have none. */
  static int[] operationsOfThreads(Properties properties) {
    int operations = Integer.parseInt(properties.getProperty(Client.OPERATION_COUNT_PROPERTY));
    int threads = Integer.parseInt(properties.getProperty(Client.THREAD_COUNT_PROPERTY, "1"));
    int[] shares = new int[Math.min(threads, operations)];
    for (int thread = 0; thread < shares.length; thread++) {
      shares[thread] = operations / shares.length + (thread < operations % shares.length ? 1 : 0);
    }
    return shares;
  }

  static Bindings open(Properties properties) throws Exception {
    Bindings bindings = new Bindings();
    for (int share : operationsOfThreads(properties)) {
      Properties own = (Properties) properties.clone();
      own.setProperty(Batch.INSERTS_OF_THE_THREAD, Integer.toString(share));
      DB db = Arguments.binding(own);
      bindings.all.add(db instanceof Binding ? db : new Foreign(db));
    }
    bindings.inThreads(DB::init, () -> {});
    return bindings;
  }

  void handOut(boolean keptOpen, Runnable onceTaken) {
    stayOpen = keptOpen;
    afterTheLast = onceTaken;
    WAITING.addAll(all);
  }

  void close() throws Exception {
    inThreads(DB::cleanup, () -> {});
  }

  /** One for each binding. Throws what the first that failed threw. */
  void inThreads(Work work, Runnable eachSecond) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(all.size());
    List<Future<?>> threads = new ArrayList<>();
    for (DB db : all) {
      threads.add(pool.submit(() -> {
        work.with(db);
        return null;
      }));
    }
    pool.shutdown();
    while (!threads.isEmpty()) {
      try {
        threads.get(0).get(1, TimeUnit.SECONDS);
        threads.remove(0);
      } catch (TimeoutException e) {
        eachSecond.run();
      } catch (ExecutionException e) {
        throw e.getCause() instanceof Exception ? (Exception) e.getCause() : e;
      }
    }
  }
}
