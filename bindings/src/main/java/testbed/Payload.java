package testbed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.Status;
import site.ycsb.WorkloadException;

/** Counts the bytes of the values that were acknowledged, into the file payload.file. */
final class Payload {
  private final LongAdder written = new LongAdder();
  private final Path file;

  private Payload(Path file) {
    this.file = file;
  }

  /** Null unless it is asked for. */
  static Payload of(Properties properties) {
    String file = properties.getProperty("payload.file");
    return file == null ? null : new Payload(Path.of(file));
  }

  Status count(Map<String, ByteIterator> values, Supplier<Status> send) {
    long bytes = 0;
    for (ByteIterator value : values.values()) {
      bytes += value.bytesLeft();
    }
    Status status = send.get();
    written.add(status != null && status.isOk() ? bytes : 0);
    return status;
  }

  /** `grown` is what the stored values gained, or null if that is not known. */
  void save(Long grown) throws WorkloadException {
    try {
      Files.writeString(file, "{\"written_bytes\": " + written + ", \"grown_bytes\": " + grown + "}\n");
    } catch (IOException e) {
      throw new WorkloadException("cannot write " + file + ": " + e, e);
    }
  }
}
