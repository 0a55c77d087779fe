package testbed;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * Runs a program such as YCSB with kvnode in its JVM: testbed.Embedded CLASS ARGUMENTS --kvnode LIBRARY ARGUMENTS.
 *
 * <p>The engine is opened first, and closed when the program exits. With -Dtestbed.pipes=PATH the JVM acts as a server
 * instead. The program then begins once the named pipes PATH.in, PATH.out and PATH.err are opened, and they are its
 * standard streams. After it the engine stays open until SIGTERM, so that it can finish its background work.
 */
public final class Embedded {
  private static final CountDownLatch OPEN = new CountDownLatch(1);
  private static volatile boolean isExiting;

  private Embedded() {}

  public static void main(String[] arguments) throws Throwable {
    int kvnode = List.of(arguments).indexOf("--kvnode");
    if (kvnode < 1 || kvnode + 1 == arguments.length) {
      System.err.println("usage: testbed.Embedded CLASS ARGUMENTS --kvnode LIBRARY ARGUMENTS");
      System.exit(2);
    }
    Class<?> program = Class.forName(arguments[0]);
    System.load(arguments[kvnode + 1]);
    Thread server = new Thread(Embedded::serveAndHalt, "kvnode");
    server.setDaemon(true);
    server.start();
    OPEN.await();
    String pipes = System.getProperty("testbed.pipes");
    if (pipes != null) {
      useAsStreams(pipes);
    }
    // YCSB ends with System.exit, so only a hook can outlast it.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> afterTheProgram(server, pipes != null)));
    try {
      Object own = List.of(arguments).subList(1, kvnode).toArray(new String[0]);
      program.getMethod("main", String[].class).invoke(null, own);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  static boolean isOpen() {
    return OPEN.getCount() == 0;
  }

  /** Called by serve. */
  private static void opened() {
    OPEN.countDown();
  }

  private static void serveAndHalt() {
    int status = serve();
    if (!isExiting) { // which has a status of its own
      Runtime.getRuntime().halt(status);
    }
  }

  private static void useAsStreams(String pipes) throws IOException {
    System.setIn(new FileInputStream(pipes + ".in"));
    System.setOut(new PrintStream(new FileOutputStream(pipes + ".out")));
    System.setErr(new PrintStream(new FileOutputStream(pipes + ".err")));
  }

  private static void afterTheProgram(Thread server, boolean staysOpen) {
    if (staysOpen) {
      System.out.close();
      System.err.close();
    } else {
      isExiting = true;
      stop();
    }
    try {
      server.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  // kvnode/embedded.cc has these.

  /** Returns kvnode's exit status, once it has stopped and closed the engine. */
  private static native int serve();

  private static native void stop();

  /** For the threads that make their first call from now on. */
  static native void useStandIn(boolean used);

  /** Of a direct buffer. The calls below find their key at that address, and its value just after the key. */
  static native long address(ByteBuffer buffer);

  /** The value's size, or -1 if there is none. One that is larger than the room after the key is held instead. */
  static native int get(long address, int keyBytes, int room, boolean ofAnUpdate);

  static native byte[] held();

  static native void put(long address, int keyBytes, int valueBytes, boolean ofAnUpdate);

  static native void putAll(long address, int bytes);

  static native boolean erase(long address, int keyBytes);

  /** With keyBytes of -1 it begins at the near end. */
  static native byte[] scan(long address, int keyBytes, int count, boolean backward);
}
