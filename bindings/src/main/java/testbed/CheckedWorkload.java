package testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.WorkloadException;

/**
 * CoreWorkload whose values are sealed, with contents.sealed=true, and whose writes go into the file contents.journal.
 * That holds those of contents.sample keys, or without that property every write. A delete is a write too, and the
 * only kind in a sample of values that are not sealed.
 */
public class CheckedWorkload extends CompressibleWorkload {
  private Seal seal;
  private Journal journal;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    String file = properties.getProperty("contents.journal");
    String sample = properties.getProperty("contents.sample");
    if ((file != null && sample == null) || Boolean.parseBoolean(properties.getProperty("contents.sealed"))) {
      seal = new Seal(properties);
    }
    try {
      if (file != null) {
        journal = sample == null
            ? new CrashJournal(Path.of(file), this::requestStop)
            : new SampleJournal(Path.of(file), Integer.parseInt(sample), traceKeys != null);
      }
    } catch (IOException e) {
      throw new WorkloadException("cannot open the journal: " + e, e);
    }
  }

  @Override
  public void cleanup() throws WorkloadException {
    super.cleanup();
    try {
      if (journal != null) {
        journal.close();
      }
    } catch (IOException e) {
      throw new WorkloadException("cannot write the journal: " + e, e);
    }
  }

  @Override
  public boolean doInsert(DB db, Object state) {
    return super.doInsert(sealing(db), state);
  }

  @Override
  public boolean doTransaction(DB db, Object state) {
    return super.doTransaction(sealing(db), state);
  }

  private DB sealing(DB db) {
    return seal == null && journal == null ? db : new Forwarding(db) {
      @Override
      Status write(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
        if (seal == null) {
          return send.get();
        }
        values.replaceAll((field, value) -> new SealedValue(seal, key, field, value));
        return journal == null ? send.get() : journal.record(key, values, send);
      }

      @Override
      Status erase(String key, Supplier<Status> send) {
        return journal == null ? send.get() : journal.record(key, Map.of(), send);
      }
    };
  }
}
