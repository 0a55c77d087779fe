package testbed;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import site.ycsb.Client;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.measurements.Measurements;

/**
 * The warmup.reads untimed reads before a run: testbed.WarmUp ARGUMENTS [--then YCSB'S ARGUMENTS].
 *
 * <p>It stops early after warmup.seconds, and its count then shows that.
 *
 * <p>With --then, the run follows in this JVM and on the same bindings, so an in-process store keeps its caches. It
 * begins when standard input ends, and the warm-up's count goes to warmup.out, which leaves standard output to YCSB.
 */
public final class WarmUp {
  private static final Queue<DB> OPEN = new ConcurrentLinkedQueue<>();

  private final WarmUpWorkload workload = new WarmUpWorkload();
  private final AtomicLong left = new AtomicLong();
  private final LongAdder finished = new LongAdder();
  private final LongAdder succeeded = new LongAdder();

  private WarmUp() {}

  /** What YCSB is given as its binding: each instance takes over one of the warm-up's. */
  public static final class Warmed extends Forwarding {
    public Warmed() {
      super(OPEN.remove());
    }
  }

  public static void main(String[] arguments) {
    List<String> words = List.of(arguments);
    int then = words.indexOf("--then");
    try {
      Properties properties = Arguments.properties(then < 0 ? words : words.subList(0, then));
      Measurements.setProperties(properties); // CoreWorkload's constructor fixes them, for the run too
      String count = "[READ], Return=OK, " + new WarmUp().run(properties) + "\n";
      if (then >= 0) {
        Files.writeString(Path.of("warmup.out"), count);
        System.err.println("testbed: warmed up");
        System.in.transferTo(OutputStream.nullOutputStream());
        List<String> run = new ArrayList<>(words.subList(then + 1, words.size()));
        run.addAll(List.of("-db", Warmed.class.getName()));
        Client.main(run.toArray(new String[0]));
      } else {
        for (DB db : OPEN) {
          db.cleanup();
        }
        System.out.print(count);
      }
    } catch (Exception | LinkageError e) {
      e.printStackTrace();
      System.err.println("testbed: the warm-up failed: " + (e.getCause() == null ? e : e.getCause()));
      System.exit(1);
    }
    System.exit(0); // also ends any thread that a binding has left running
  }

  /** Returns how many reads succeeded. A scan counts as one. */
  private long run(Properties properties) throws Exception {
    workload.init(properties);
    long reads = Long.parseLong(properties.getProperty("warmup.reads"));
    double mostSeconds = Double.parseDouble(properties.getProperty("warmup.seconds", "Infinity"));
    left.set(reads);
    // As many as YCSB will start, since a store is closed only when the last of its bindings is.
    int threads = Math.min(
        Integer.parseInt(properties.getProperty(Client.THREAD_COUNT_PROPERTY, "1")),
        Integer.parseInt(properties.getProperty(Client.OPERATION_COUNT_PROPERTY)));
    for (int i = 0; i < threads; i++) {
      OPEN.add(Arguments.binding(properties));
    }
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    CompletionService<Void> readers = new ExecutorCompletionService<>(pool);
    OPEN.forEach(db -> readers.submit(reader(db)));
    pool.shutdown();
    long began = System.nanoTime();
    long shown = 0;
    for (int running = threads; running > 0; ) {
      Future<Void> ended = readers.poll(1, TimeUnit.SECONDS);
      long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
      if (ended != null) {
        ended.get();
        running--;
      } else if (finished.sum() != shown) { // the agent takes silence for a stall
        shown = finished.sum();
        System.err.println(
            "testbed: warming up, " + shown + " of " + reads + " reads in " + seconds + " s");
      }
      if (seconds >= mostSeconds) {
        left.set(0);
      }
    }
    return succeeded.sum();
  }

  private Callable<Void> reader(DB db) {
    DB counted = new Forwarding(db) {
      @Override
      Status fetched(Status status) {
        if (status != null && status.isOk()) {
          succeeded.increment();
        }
        return status;
      }
    };
    return () -> {
      db.init();
      while (left.getAndDecrement() > 0) {
        workload.fetch(counted);
        finished.increment();
      }
      return null;
    };
  }
}
