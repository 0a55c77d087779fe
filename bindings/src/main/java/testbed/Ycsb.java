package testbed;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import site.ycsb.Client;
import site.ycsb.measurements.Measurements;
import site.ycsb.measurements.exporter.TextMeasurementsExporter;

/**
 * YCSB's client, with everything but the operations kept out of its clock. It takes YCSB's arguments.
 *
 * <p>It rehearses, opens the bindings, makes the warm-up's reads, and then waits for a byte of standard input. With
 * client.lingers=true it closes the bindings only when that input ends, so a store can finish its background work.
 * collect/child.py reads what it says of these steps.
 */
public final class Ycsb {
  private static Bindings bindings;
  private static boolean lingers;

  private Ycsb() {}

  /** YCSB closes its exporter last, just before it exits. */
  public static final class Summary extends TextMeasurementsExporter {
    public Summary(OutputStream out) {
      super(out);
    }

    @Override
    public void close() throws IOException {
      super.close();
      if (lingers) {
        System.err.println("testbed: finished");
        System.in.transferTo(OutputStream.nullOutputStream());
        orExit("closing the store", bindings::close);
      }
    }
  }

  private interface Step {
    void run() throws Exception;
  }

  public static void main(String[] arguments) {
    orExit("starting YCSB", () -> prepare(Arguments.properties(List.of(arguments))));
    List<String> own = new ArrayList<>(List.of(arguments));
    own.addAll(List.of("-db", Bindings.Next.class.getName(), "-p", "exporter=" + Summary.class.getName()));
    Client.main(own.toArray(new String[0]));
  }

  private static void prepare(Properties properties) throws Exception {
    lingers = Boolean.parseBoolean(properties.getProperty("client.lingers"));
    if (properties.containsKey("walk")) {
      properties.setProperty("walk.records", Long.toString(Ledger.of(properties).records));
    }
    boolean rehearses = properties.containsKey("client.rehearse_in");
    if (rehearses) {
      Rehearsal.run(properties);
    }
    Measurements.setProperties(properties); // the first workload that is made fixes them
    bindings = Bindings.open(properties);
    if (properties.containsKey("warmup.reads")) {
      Files.writeString(Path.of("warmup.out"), "[READ], Return=OK, " + WarmUp.run(properties, bindings) + "\n");
    }
    if (rehearses) {
      Compilers.awaitIdle();
    }
    bindings.handOut(lingers, Ycsb::awaitStart);
  }

  /** YCSB has set its workload up, which can take long, and is about to start its clock. */
  private static void awaitStart() {
    try {
      Pauses pauses = new Pauses(Path.of("pauses.csv"));
      System.err.println("testbed: ready");
      System.in.read();
      pauses.start();
      System.err.println("testbed: began at ".concat(Long.toString(System.currentTimeMillis())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** YCSB itself would exit with 0. */
  private static void orExit(String what, Step step) {
    try {
      step.run();
    } catch (Exception | LinkageError e) {
      e.printStackTrace();
      System.err.println("testbed: " + what + " failed: " + e.toString().replaceAll("\\s+", " "));
      System.exit(1);
    }
  }
}
