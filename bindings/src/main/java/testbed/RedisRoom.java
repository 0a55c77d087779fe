package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What a Redis can tell of its keys and its memory, beyond what a binding can ask. */
final class RedisRoom {
  private final RespClient client;

  RedisRoom(RespClient client) {
    this.client = client;
  }

  /** Those of the keys that exist, whatever their type. */
  List<String> existing(List<String> keys) throws IOException, RespConnection.ServerError {
    List<String> command = new ArrayList<>(keys);
    command.add(0, "EXISTS");
    long count = (Long) client.ask(command);
    if (count == 0 || count == keys.size()) {
      return count == 0 ? List.of() : keys;
    }
    List<String> found = new ArrayList<>(existing(keys.subList(0, keys.size() / 2)));
    found.addAll(existing(keys.subList(keys.size() / 2, keys.size())));
    return found;
  }

  /** Why adding this much could evict a key other than the test-bed's own, or null. */
  String eviction(double bytes, long ownKeys) throws IOException, RespConnection.ServerError {
    String info = new String((byte[]) client.ask(List.of("INFO")), UTF_8);
    long limit = sum(info, "^maxmemory:(\\d+)");
    long free = limit - sum(info, "^used_memory:(\\d+)");
    // The test-bed's own keys never expire, and a volatile policy evicts only keys that do.
    long exposed = info.contains("maxmemory_policy:volatile")
        ? sum(info, "^db\\d+:.*expires=(\\d+)")
        : sum(info, "^db\\d+:keys=(\\d+)") - ownKeys;
    if (limit == 0 || bytes <= free || exposed <= 0 || info.contains("maxmemory_policy:noeviction")) {
      return null;
    }
    String need = Double.isInfinite(bytes) ? "an unknown amount" : String.format("up to %,.1f MB", bytes / 1e6);
    return String.format("the server could evict some of its %,d other keys: this needs %s, and %,.1f MB is free under "
        + "maxmemory. Write fewer records, raise maxmemory, or use an empty server", exposed, need, Math.max(free, 0) / 1e6);
  }

  private static long sum(String info, String pattern) {
    return Pattern.compile(pattern, Pattern.MULTILINE).matcher(info).results()
        .mapToLong((MatchResult found) -> Long.parseLong(found.group(1))).sum();
  }
}
