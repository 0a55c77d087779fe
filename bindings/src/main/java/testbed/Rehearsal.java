package testbed;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.htrace.core.HTraceConfiguration;
import org.apache.htrace.core.Tracer;
import site.ycsb.Client;
import site.ycsb.ClientThread;
import site.ycsb.DB;
import site.ycsb.DBFactory;
import site.ycsb.StatusThread;
import site.ycsb.Workload;
import site.ycsb.measurements.Measurements;
import site.ycsb.measurements.exporter.TextMeasurementsExporter;

/**
 * Has the JVM compile YCSB and the binding before they are timed, by running the phase in small against a stand-in
 * for the system. Its files are in the folder client.rehearse_in, and what came of it goes to rehearsal.json.
 *
 * <p>The JVM compiles only the branches and classes that it has seen, and starts again when it meets another. So each
 * pass is a whole phase, from new bindings, threads and histograms to the summary, through the very same classes.
 */
final class Rehearsal {
  private static final int OPERATIONS_OF_A_PASS = 4000;
  private static final long BYTES_OF_A_PASS = 16 << 20;
  private static final int RECORDS_OF_A_RUN = 50;
  private static final int MOST_THREADS = 4;
  private static final int LONGEST_SCAN = 10;
  private static final int TARGET = 30_000; // at which a thread is sometimes early, and sometimes late
  // The optimising compiler takes a method up after 5,000 to 15,000 calls.
  private static final int LEAST_PASSES_FOR_AN_OPERATION = 2;
  private static final int QUIET_PASSES = 2;
  private static final double QUIET_SHARE = 0.025; // that a pass adds to all the compiling so far
  private static final int MOST_PASSES = 40;
  private static final long MOST_NS = TimeUnit.SECONDS.toNanos(30);

  private final Properties small;
  private final Path folder;
  private final boolean isRun;
  private final int operations;
  private final Tracer tracer = new Tracer.Builder("YCSB").conf(HTraceConfiguration.EMPTY).build();
  private int kindsOfOperation;

  private Rehearsal(Properties phase) throws IOException {
    small = (Properties) phase.clone();
    folder = Files.createDirectories(Path.of(phase.getProperty("client.rehearse_in")));
    isRun = Boolean.parseBoolean(phase.getProperty(Client.DO_TRANSACTIONS_PROPERTY, "true"));
    long recordBytes = number("fieldcount", 10) * (long) number("fieldlength", 100);
    operations = (int) Math.max(Math.min(BYTES_OF_A_PASS / Math.max(recordBytes, 1), OPERATIONS_OF_A_PASS), 1);
    int records = isRun ? Math.min(RECORDS_OF_A_RUN, operations + 1) : operations;
    small.remove("insertstart");
    small.remove("insertcount");
    useALedgerOfItsOwn(records);
    set("recordcount", records);
    set("operationcount", operations);
    set("threadcount", Math.min(number("threadcount", 1), MOST_THREADS));
    set("minscanlength", Math.min(number("minscanlength", 1), LONGEST_SCAN - 1));
    set("maxscanlength", Math.min(number("maxscanlength", 1000), LONGEST_SCAN));
    set("hdrhistogram.output.path", folder + "/");
    set("core_workload_insertion_retry_limit", 0);
    small.replace("contents.journal", folder + "/journal");
    if (isRun) {
      small.computeIfPresent(Trace.FOLDER, (property, ofTheTrace) -> ofTheTrace + "/rehearsal");
    }
    small.replace("payload.file", folder + "/payload");
    small.replace("contents.sample", Integer.toString(RECORDS_OF_A_RUN / 5));
    small.replace("warmup.reads", Integer.toString(operations / 10));
    small.replace("warmup.ranges", "0-" + records);
    if (number("target", 0) > 0) {
      set("target", TARGET);
    }
    evenTheMix();
  }

  static void run(Properties phase) throws Exception {
    long began = System.nanoTime();
    Rehearsal rehearsal = new Rehearsal(phase);
    PrintStream errors = System.err;
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    boolean hasBinding;
    boolean isFinished;
    try (StandIn standIn = StandIn.of(rehearsal.small, rehearsal.folder)) {
      hasBinding = standIn != null;
      isFinished = rehearsal.passUntilCompiled(began, errors);
    } finally {
      System.setErr(errors);
      remove(rehearsal.folder);
    }
    Files.writeString(Path.of("rehearsal.json"), "{\"with_binding\": " + hasBinding + ", \"finished\": " + isFinished
        + ", \"seconds\": " + (System.nanoTime() - began) / 1_000_000 / 1e3 + "}\n");
  }

  /** It has a gap if the phase's has, since keys are then found in another way. */
  private void useALedgerOfItsOwn(int records) throws IOException {
    Ledger real = Ledger.of(small);
    int gaps = real.records < real.end ? 1 : 0;
    Ledger.write(folder.resolve("ledger"), records + gaps, LongStream.range(0, gaps));
    set(Ledger.BEFORE, folder.resolve("ledger"));
    small.keySet().removeAll(List.of(Ledger.AFTER, "keys.clients", "keys.client", "walk.records"));
  }

  /** A rare operation would take long to be compiled. */
  private void evenTheMix() {
    if (Mix.weight(small, "DELETE") > 0) {
      set(Mix.property("INSERT"), 1); // or the records would run out
    }
    for (String operation : Mix.OPERATIONS) {
      if (Double.parseDouble(small.getProperty(Mix.property(operation), "0")) > 0) {
        set(Mix.property(operation), 0.2);
        kindsOfOperation++;
      }
    }
  }

  /** False if the time ran out. */
  private boolean passUntilCompiled(long began, PrintStream progress) throws Exception {
    int leastPasses = LEAST_PASSES_FOR_AN_OPERATION * (1 + (isRun ? kindsOfOperation : 1));
    for (int passes = 0, quiet = 0; passes < leastPasses || (quiet < QUIET_PASSES && passes < MOST_PASSES); passes++) {
      if (System.nanoTime() - began > MOST_NS) {
        return false;
      }
      long compiledMs = Compilers.milliseconds();
      pass();
      Compilers.awaitIdle();
      quiet = Compilers.milliseconds() - compiledMs <= QUIET_SHARE * compiledMs ? quiet + 1 : 0;
      progress.println("testbed: rehearsing"); // the agent takes silence for a stall
    }
    return true;
  }

  private void pass() throws Exception {
    Measurements.setProperties(small);
    Bindings bindings = Bindings.open(small);
    if (isRun) {
      bindings.inThreads(this::fill, () -> {});
    }
    if (small.containsKey("warmup.reads")) {
      WarmUp.run(small, bindings);
    }
    bindings.handOut(false, () -> {});
    asYcsbDoes(Bindings.operationsOfThreads(small));
    Field singleton = Measurements.class.getDeclaredField("singleton"); // YCSB has no way to start afresh
    singleton.setAccessible(true);
    singleton.set(null, null);
  }

  /** Through every binding, since each may have a stand-in of its own. */
  private void fill(DB db) throws Exception {
    Workload load = new CompressibleWorkload();
    load.init(small);
    for (int record = number("recordcount", 0); record > 0; record--) {
      load.doInsert(db, null);
    }
  }

  /** Client.main would exit. */
  private void asYcsbDoes(int[] shares) throws Exception {
    Workload workload = Class.forName(small.getProperty("workload")).asSubclass(Workload.class)
        .getConstructor().newInstance();
    workload.init(small);
    CountDownLatch running = new CountDownLatch(shares.length);
    double targetOfAThreadPerMs = number("target", 0) / 1000.0 / shares.length;
    List<ClientThread> clients = new ArrayList<>();
    List<Thread> threads = new ArrayList<>();
    for (int share : shares) {
      DB db = DBFactory.newDB(Bindings.Next.class.getName(), small, tracer);
      ClientThread client = new ClientThread(db, isRun, workload, small, share, targetOfAThreadPerMs, running);
      client.setThreadCount(shares.length);
      clients.add(client);
      threads.add(new Thread(tracer.wrap(client, "ClientThread")));
    }
    Thread status = new StatusThread(running, clients, "", false, 1);
    status.start();
    threads.forEach(Thread::start);
    Measurements measurements = Measurements.getMeasurements();
    for (Thread thread : threads) {
      thread.join(5);
      measurements.getSummary(); // as the status thread does each second, under the others' feet
      thread.join();
    }
    status.interrupt();
    status.join();
    workload.cleanup();
    measurements.exportMeasurements(new TextMeasurementsExporter(OutputStream.nullOutputStream()));
  }

  private int number(String property, int fallback) {
    return Integer.parseInt(small.getProperty(property, Integer.toString(fallback)));
  }

  private void set(String property, Object value) {
    small.setProperty(property, value.toString());
  }

  private static void remove(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).collect(Collectors.toList())) {
        Files.delete(path);
      }
    }
  }
}
