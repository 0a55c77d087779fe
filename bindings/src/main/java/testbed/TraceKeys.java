package testbed;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import site.ycsb.WorkloadException;

/** The records that a trace's load has, by number. ycsb/trace_files.py writes them to trace.folder. */
final class TraceKeys {
  private final Path folder;
  private final FileChannel file;
  private final int entryBytes;
  private final long count;

  private TraceKeys(Path folder) throws IOException {
    this.folder = folder;
    file = FileChannel.open(folder.resolve("keys"));
    entryBytes = read(0, Integer.BYTES).getInt(0);
    count = (file.size() - Integer.BYTES) / entryBytes;
  }

  /** Null unless the workload has a trace. */
  static TraceKeys of(Properties properties) throws WorkloadException {
    String folder = properties.getProperty(Trace.FOLDER);
    try {
      return folder == null ? null : new TraceKeys(Path.of(folder));
    } catch (IOException e) {
      throw new WorkloadException("cannot read the trace: " + e, e);
    }
  }

  /** A rehearsal asks for more than there are. */
  ByteBuffer entry(long number) {
    return read(Integer.BYTES + number % count * entryBytes, entryBytes);
  }

  static int size(ByteBuffer entry) {
    return entry.getInt(0);
  }

  static String key(ByteBuffer entry) {
    return new String(entry.array(), Integer.BYTES + 1, entry.get(Integer.BYTES) & 0xFF, US_ASCII);
  }

  /** Draws records as often as the end of the trace names them, as if it had just been replayed. */
  Drawn popular() throws WorkloadException {
    try {
      ByteBuffer numbers = ByteBuffer.wrap(Files.readAllBytes(folder.resolve("popular")));
      return new Drawn(() -> numbers.getInt(Integer.BYTES * Draws.current().nextInt(numbers.limit() / Integer.BYTES)));
    } catch (IOException e) {
      throw new WorkloadException("cannot read the trace: " + e, e);
    }
  }

  private ByteBuffer read(long position, int bytes) {
    ByteBuffer buffer = ByteBuffer.allocate(bytes);
    try {
      if (file.read(buffer, position) != bytes) {
        throw new IOException("its file of keys is cut short");
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the trace", e);
    }
    return buffer;
  }
}
