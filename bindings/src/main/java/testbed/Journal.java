package testbed;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import site.ycsb.ByteIterator;
import site.ycsb.Status;

/** Notes what a client wrote, so that Verify can look for it afterwards. */
interface Journal {
  /** Carries a write out. Its values are SealedValues, and a delete has none. */
  Status record(String key, Map<String, ByteIterator> values, Supplier<Status> send);

  void close() throws IOException;

  static void addChecks(Write write, Map<String, ByteIterator> values) {
    values.forEach((field, value) -> write.checks.put(field, ((SealedValue) value).check()));
  }

  /** The writes of each key. A write's later line replaces its earlier one. */
  static Map<String, Map<Long, Write>> read(Path file) throws IOException {
    Map<String, Map<Long, Write>> writes = new HashMap<>();
    try (BufferedReader lines = Files.newBufferedReader(file, StandardCharsets.UTF_8)) {
      for (String line; (line = lines.readLine()) != null; ) {
        Write write = Write.parse(line);
        if (write != null) {
          long identity = Seal.mix(write.began, write.checks.hashCode()); // two threads can begin at once
          writes.computeIfAbsent(write.key, key -> new HashMap<>()).put(identity, write);
        }
      }
    }
    return writes;
  }
}
