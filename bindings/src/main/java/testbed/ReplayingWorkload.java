package testbed;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Vector;
import java.util.concurrent.atomic.LongAdder;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.RandomByteIterator;
import site.ycsb.Status;
import site.ycsb.WorkloadException;

/** CoreWorkload that, with trace.folder, loads a trace's keys and makes its requests. */
public class ReplayingWorkload extends ChangingWorkload {
  private final LongAdder grownBytes = new LongAdder();
  private Trace trace;
  private String field;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    field = properties.getProperty(FIELD_NAME_PREFIX, FIELD_NAME_PREFIX_DEFAULT) + 0;
    try {
      trace = traceKeys == null ? null : new Trace(Path.of(properties.getProperty(Trace.FOLDER)));
    } catch (IOException e) {
      throw new WorkloadException("cannot read the trace: " + e, e);
    }
  }

  /** What the requests so far have added to the bytes of the stored values. Null if that is not known. */
  final Long grownBytes() {
    return trace == null ? null : Long.valueOf(grownBytes.sum());
  }

  @Override
  public boolean doInsert(DB db, Object state) {
    if (trace == null) {
      return super.doInsert(db, state);
    }
    ByteBuffer entry = traceKeys.entry(keysequence.nextValue().longValue());
    grownBytes.add(TraceKeys.size(entry));
    return Status.OK.equals(db.insert(table, TraceKeys.key(entry), value(TraceKeys.size(entry))));
  }

  @Override
  public boolean doTransaction(DB db, Object state) {
    if (trace == null) {
      return super.doTransaction(db, state);
    }
    try {
      Trace.Request request = trace.take();
      try {
        make(request, db);
      } finally {
        trace.finish(request);
      }
      return true;
    } catch (InterruptedException e) {
      return false;
    }
  }

  private void make(Trace.Request request, DB db) {
    switch (request.action) {
      case READ:
        db.read(table, request.key, null, new HashMap<>());
        break;
      case SCAN:
        db.scan(table, request.key, request.size, null, new Vector<>());
        break;
      case DELETE:
        db.delete(table, request.key);
        grownBytes.add(-Math.max(request.sizeBefore, 0));
        break;
      default:
        if (request.sizeBefore < 0) {
          db.insert(table, request.key, value(request.size));
        } else {
          db.update(table, request.key, value(request.size));
        }
        grownBytes.add(request.size - Math.max(request.sizeBefore, 0));
    }
  }

  private Map<String, ByteIterator> value(int size) {
    Map<String, ByteIterator> value = new HashMap<>();
    value.put(field, new RandomByteIterator(size));
    return value;
  }

  /** A run that writes is on a copy, so it leaves no ledger. */
  @Override
  public void cleanup() throws WorkloadException {
    if (trace == null) {
      super.cleanup();
      return;
    }
    try {
      trace.close();
    } catch (IOException e) {
      throw new WorkloadException("cannot close the trace: " + e, e);
    }
  }
}
