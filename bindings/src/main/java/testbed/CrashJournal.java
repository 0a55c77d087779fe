package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.Status;

/** Notes every write before it is sent and once it is acknowledged. Nothing is buffered, as this JVM will be killed. */
final class CrashJournal implements Journal {
  private final FileOutputStream out;
  private final Runnable onFailure;

  CrashJournal(Path file, Runnable onFailure) throws IOException {
    out = new FileOutputStream(file.toFile(), true);
    this.onFailure = onFailure;
  }

  @Override
  public Status record(String key, Map<String, ByteIterator> values, Supplier<Status> send) {
    Write write = new Write(key, System.nanoTime());
    Journal.addChecks(write, values);
    append(write);
    Status status = send.get();
    if (status != null && status.isOk()) {
      write.acknowledge();
      append(write);
    } else {
      onFailure.run();
    }
    return status;
  }

  private void append(Write write) {
    try {
      out.write(write.line().getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write the journal", e);
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
