package testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import site.ycsb.ByteIterator;
import site.ycsb.Client;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.WorkloadException;
import site.ycsb.generator.ExponentialGenerator;
import site.ycsb.generator.NumberGenerator;

/**
 * CoreWorkload on a database whose records come and go. It adds deletes, and reads of keys that are missing.
 *
 * <p>What the classes above take for key numbers are places in a {@link Share}, so they choose among the records that
 * are there as if those had just been loaded. What the run inserted and deleted goes to the file keys.after.
 */
public class ChangingWorkload extends KeyedWorkload {
  /** After a key, it makes one that is never stored, and that lies beside it. So only a filter can rule it out. */
  static final String MISSING = ".";

  private Share share;
  private Survivors survivors;
  private boolean choosesSurvivors;
  private boolean deletesOldest;
  private boolean scansFromFirst;
  private boolean replenishes;
  private String after;
  private volatile boolean isUnsure;

  @Override
  public void init(Properties given) throws WorkloadException {
    share = new Share(given);
    super.init(forTheShare(given));
    survivors = new Survivors(transactioninsertkeysequence::lastValue);
    LongStream.range(share.records, share.firstInsert).forEach(survivors::tryToTake);
    choosesSurvivors = Mix.weight(given, "DELETE") > 0 || share.records < share.firstInsert;
    deletesOldest = "oldest".equals(given.getProperty("deleteorder"));
    scansFromFirst = "first".equals(given.getProperty("scanstart"));
    replenishes = Mix.weight(given, "INSERT") >= Math.max(Mix.weight(given, "DELETE"), Double.MIN_VALUE);
    after = given.getProperty(Ledger.AFTER);
    if (choosesSurvivors) {
      boolean isUniform = "uniform".equals(given.getProperty(REQUEST_DISTRIBUTION_PROPERTY, "uniform"));
      keychooser = new Surviving(isUniform ? null : keychooser);
    }
  }

  private Properties forTheShare(Properties given) {
    long loaded = Ledger.loaded(given);
    Properties properties = (Properties) given.clone();
    if (share.firstInsert != loaded) {
      properties.setProperty(Client.RECORD_COUNT_PROPERTY, Long.toString(share.firstInsert));
    }
    if (share.records != loaded) { // a client's part of a sequential run
      for (String key : new String[] {INSERT_START_PROPERTY, INSERT_COUNT_PROPERTY}) {
        long least = key.equals(INSERT_COUNT_PROPERTY) ? 1 : 0;
        properties.computeIfPresent(key, (unused, text) ->
            Long.toString(Math.max(Long.parseLong((String) text) * share.firstInsert / loaded, least)));
      }
    }
    return properties;
  }

  /** Of this client, as the run begins. */
  final long records() {
    return share.records;
  }

  @Override
  protected final String buildKeyName(long place) {
    return super.buildKeyName(share.number(place));
  }

  @Override
  public boolean doTransaction(DB db, Object state) {
    String operation = operationchooser.nextString();
    try {
      return operation != null && carryOut(operation, db);
    } catch (Survivors.NoneLeft none) {
      if (replenishes) { // a queue that is empty by chance
        return carryOut("INSERT", db);
      }
      System.err.println("testbed: error: no record is left. Load more, or delete less");
      return false;
    } finally {
      if (choosesSurvivors) {
        survivors.letGo();
      }
    }
  }

  private boolean carryOut(String operation, DB db) {
    switch (operation) {
      case "READ":
        doTransactionRead(db);
        break;
      case "UPDATE":
        doTransactionUpdate(db);
        break;
      case "INSERT":
        doTransactionInsert(watched(db));
        break;
      case "SCAN":
        doTransactionScan(db);
        break;
      case "DELETE":
        long place = deletesOldest ? survivors.takeOldest() : survivors.takeAny(Draws.current().nextLong());
        note(db.delete(table, buildKeyName(place)));
        break;
      case "MISSINGREAD":
        db.read(table, besideAnyRecord() + MISSING, null, new HashMap<>());
        break;
      default:
        doTransactionReadModifyWrite(db);
    }
    return true;
  }

  private String besideAnyRecord() {
    long seed = Draws.current().nextLong();
    long places = transactioninsertkeysequence.lastValue() + 1;
    return buildKeyName(choosesSurvivors ? survivors.holdAny(seed) : Math.floorMod(seed, places));
  }

  /** With scanstart=first it must pass all that was deleted, as a queue's reader does. */
  @Override
  public void doTransactionScan(DB db) {
    super.doTransactionScan(!scansFromFirst ? db : new Forwarding(db) {
      @Override
      public Status scan(
          String name, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
        return super.scan(name, ChangingWorkload.super.buildKeyName(0), count, fields, result);
      }
    });
  }

  private DB watched(DB db) {
    return new Forwarding(db) {
      @Override
      Status write(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
        return note(send.get());
      }
    };
  }

  private Status note(Status status) {
    if (status == null || !status.isOk()) {
      isUnsure = true;
    }
    return status;
  }

  /** After a failure nobody knows what is there. Without the file, the next run takes a census. */
  @Override
  public void cleanup() throws WorkloadException {
    if (after == null || isUnsure) {
      return;
    }
    long next = transactioninsertkeysequence.nextValue();
    LongStream places = LongStream.range(0, choosesSurvivors ? next : 0).filter(survivors::isDeleted)
        .filter(place -> place < share.records || place >= share.firstInsert);
    try {
      Ledger.write(Path.of(after), share.number(next), places.map(share::number));
    } catch (IOException e) {
      throw new WorkloadException("cannot write the ledger of keys: " + e, e);
    }
  }

  /** Chooses a record that is there, and holds it. */
  private final class Surviving extends NumberGenerator {
    private final NumberGenerator popular; // null if all are alike

    Surviving(NumberGenerator popular) {
      this.popular = popular;
    }

    @Override
    public Number nextValue() {
      if (popular == null) {
        return survivors.holdAny(Draws.current().nextLong());
      }
      while (true) { // as CoreWorkload draws
        long drawn = popular.nextValue().longValue();
        long newest = transactioninsertkeysequence.lastValue();
        long place = popular instanceof ExponentialGenerator ? newest - drawn : drawn;
        if (place >= 0 && place <= newest) {
          return survivors.hold(place);
        }
      }
    }

    @Override
    public double mean() {
      throw new UnsupportedOperationException("the records change");
    }
  }
}
