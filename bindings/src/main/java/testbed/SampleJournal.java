package testbed;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.Status;

/**
 * A run's journal: the last writes of a sample of the keys, kept in memory until the run is over.
 *
 * <p>The sample is the keys whose hash begins with enough zeros. Asking for one more halves it, and the keys that stay
 * have been followed from the start. Deletes have a sample of their own as well, so that rare ones are checked too.
 */
final class SampleJournal implements Journal {
  private static final int NO_KEY = Long.SIZE + 1;

  private final Path file;
  private final int mostKeys;
  private final boolean keysReturn;
  private final Map<String, List<Write>> writes = new ConcurrentHashMap<>();
  private final AtomicReferenceArray<Write> deletes;
  private final AtomicLong deletesSeen = new AtomicLong();
  private volatile int zeros;

  /** If `keysReturn`, a deleted key may be written again, so a delete cannot be checked alone. */
  SampleJournal(Path file, int mostKeys, boolean keysReturn) {
    this.keysReturn = keysReturn;
    this.file = file;
    this.mostKeys = mostKeys;
    deletes = new AtomicReferenceArray<>(mostKeys);
  }

  private boolean isSampled(String key) {
    return Long.numberOfLeadingZeros(Seal.mix(1, key.hashCode())) >= zeros;
  }

  @Override
  public Status record(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
    if (!isSampled(key) && (keysReturn || !values.isEmpty())) {
      return send.get();
    }
    Map<String, ByteIterator> sent = Map.copyOf(values); // a binding may change its own
    Write write = new Write(key, System.nanoTime());
    Status status = send.get();
    if (status == null || !status.isOk()) {
      zeros = NO_KEY; // nobody knows whether it was applied, and the run is invalid already
      return status;
    }
    write.acknowledge();
    Journal.addChecks(write, sent);
    if (write.isDelete() && !keysReturn) {
      sampleDelete(write);
      if (!writes.containsKey(key)) {
        return status;
      }
    }
    List<Write> ofTheKey = writes.computeIfAbsent(key, unused -> new ArrayList<>());
    synchronized (ofTheKey) {
      ofTheKey.removeIf(old -> write.follows(old) && write.checks.keySet().containsAll(old.checks.keySet()));
      ofTheKey.add(write);
    }
    if (writes.size() > mostKeys) {
      halve();
    }
    return status;
  }

  private void sampleDelete(Write delete) {
    long earlier = deletesSeen.getAndIncrement();
    long place = earlier < mostKeys ? earlier : ThreadLocalRandom.current().nextLong(earlier + 1);
    if (place < mostKeys) {
      deletes.set((int) place, delete);
    }
  }

  private synchronized void halve() {
    writes.keySet().removeIf(key -> !isSampled(key));
    if (writes.size() > mostKeys) {
      zeros++;
      writes.keySet().removeIf(key -> !isSampled(key));
    }
  }

  @Override
  public void close() throws IOException {
    try (Writer out = Files.newBufferedWriter(file)) {
      for (int place = 0; place < Math.min(deletesSeen.get(), mostKeys); place++) {
        out.write(deletes.get(place).line());
      }
      for (List<Write> ofOneKey : writes.values()) {
        for (Write write : ofOneKey) {
          if (isSampled(write.key)) {
            out.write(write.line());
          }
        }
      }
    }
  }
}
