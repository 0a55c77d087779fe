package testbed;

import java.util.HashMap;
import java.util.Map;

/** An insert, update or delete, as a journal holds it. Its times are of one JVM's System.nanoTime. */
final class Write {
  private static final long NEVER = Long.MAX_VALUE;

  final String key;
  final long began;
  final Map<String, Integer> checks = new HashMap<>(); // by field
  private volatile long ended = NEVER;

  Write(String key, long began) {
    this.key = key;
    this.began = began;
  }

  void acknowledge() {
    ended = System.nanoTime();
  }

  boolean isDelete() {
    return checks.isEmpty();
  }

  boolean isAcknowledged() {
    return ended != NEVER;
  }

  /** Whether every system must apply it after the other. Of two that overlap, either may be the last. */
  boolean follows(Write other) {
    return began > other.ended;
  }

  /** The semicolon tells a whole line from one that a crash has cut. collect/kinds/crash.py counts these. */
  String line() {
    StringBuilder line = new StringBuilder(isAcknowledged() ? "acknowledged" : "sent");
    line.append('\t').append(key).append('\t').append(began).append('\t').append(ended);
    checks.forEach((field, check) -> line.append('\t').append(field).append('\t').append(check));
    return line.append("\t;\n").toString();
  }

  /** Null for a line that was cut. */
  static Write parse(String line) {
    if (!line.endsWith("\t;")) {
      return null;
    }
    String[] words = line.split("\t");
    Write write = new Write(words[1], Long.parseLong(words[2]));
    write.ended = Long.parseLong(words[3]);
    for (int i = 4; i + 1 < words.length; i += 2) {
      write.checks.put(words[i].intern(), Integer.valueOf(words[i + 1]));
    }
    return write;
  }
}
