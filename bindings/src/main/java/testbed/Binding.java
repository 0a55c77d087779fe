package testbed;

import java.nio.file.Path;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;

/** What every binding shares: required properties, and failures that are counted and explained. */
abstract class Binding extends DB {
  private static long failures;
  private static long lastReport;

  interface Operation {
    Status run() throws Exception;
  }

  /** YCSB answers an exception by exiting with status 0 and no summary, so none may escape. */
  final Status attempt(String name, String key, Operation operation) {
    try {
      return operation.run();
    } catch (Exception | AssertionError | InternalError failure) {
      // InternalError is how a full disk shows under a mapped file.
      report(name, key, failure);
      return Status.ERROR;
    }
  }

  /** Turns the properties towards a stand-in for the system, which may keep files in the folder. Null if it has none. */
  StandIn standIn(Properties properties, Path folder) throws Exception {
    return null;
  }

  static Status found(boolean found) {
    return found ? Status.OK : Status.NOT_FOUND;
  }

  final String required(String property) throws DBException {
    String value = getProperties().getProperty(property);
    if (value == null) {
      throw new DBException("the property " + property + " is not set");
    }
    return value;
  }

  final long requiredNumber(String property) throws DBException {
    try {
      return Long.parseLong(required(property).trim());
    } catch (NumberFormatException e) {
      throw new DBException("the property " + property + " must be a whole number", e);
    }
  }

  /** The first ten failures, then one every ten seconds. */
  private static synchronized void report(String name, String key, Throwable failure) {
    long now = System.nanoTime();
    if (++failures <= 10 || now - lastReport > TimeUnit.SECONDS.toNanos(10)) {
      lastReport = now;
      System.err.println("testbed: " + name + " of " + key + " failed: " + failure + " (" + failures + " so far)");
    }
  }
}
