package testbed;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The JVM's just-in-time compilers. */
final class Compilers {
  private static final int LOOK_EVERY_MS = 5;
  private static final int IDLE_LOOKS = 3; // one may fall between two methods
  private static final int MOST_LOOKS = 2000;

  private Compilers() {}

  /** That they have spent so far. */
  static long milliseconds() {
    CompilationMXBean compilers = ManagementFactory.getCompilationMXBean();
    return compilers == null ? 0 : compilers.getTotalCompilationTime(); // -Xint has none
  }

  static void awaitIdle() throws IOException, InterruptedException {
    for (int looks = 0, idle = 0; idle < IDLE_LOOKS && looks < MOST_LOOKS; looks++) {
      Thread.sleep(LOOK_EVERY_MS);
      idle = areAtWork() ? 0 : idle + 1;
    }
  }

  /** By their threads' state, which also shows one that waits for a core. */
  private static boolean areAtWork() throws IOException {
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        try {
          if (Files.readString(thread.resolve("stat"), StandardCharsets.ISO_8859_1).contains("CompilerThre) R")) {
            return true;
          }
        } catch (IOException e) {
          continue; // it has just ended
        }
      }
    }
    return false;
  }
}
