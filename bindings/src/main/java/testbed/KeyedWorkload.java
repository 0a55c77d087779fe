package testbed;

import java.util.Arrays;
import java.util.Properties;
import site.ycsb.WorkloadException;

/**
 * CoreWorkload whose keys, with keybytes=N, are numbers of exactly N digits in base 64. With insertorder=ordered they
 * then ascend in byte order, and otherwise they are shuffled. A trace has keys of its own.
 */
public class KeyedWorkload extends ChoosingWorkload {
  /** In byte order. Every binding takes these as they are. */
  private static final String DIGITS = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
  private static final int DIGIT_BITS = 6;
  private static final int MOST_DIGITS = 10; // a longer key is padded in front

  TraceKeys traceKeys; // null without a trace
  private int keyBytes;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(properties);
    keyBytes = Integer.parseInt(properties.getProperty("keybytes", "0"));
    traceKeys = TraceKeys.of(properties);
  }

  /** Key numbers are below this. */
  final long mostKeys() {
    return keyBytes == 0 ? Long.MAX_VALUE : 1L << DIGIT_BITS * Math.min(keyBytes, MOST_DIGITS);
  }

  @Override
  protected String buildKeyName(long number) {
    if (traceKeys != null) {
      return TraceKeys.key(traceKeys.entry(number));
    }
    if (keyBytes == 0) {
      return super.buildKeyName(number);
    }
    int bits = DIGIT_BITS * Math.min(keyBytes, MOST_DIGITS);
    if (number >>> bits != 0) {
      throw new IllegalArgumentException("keybytes=" + keyBytes + " is too short for key number " + number);
    }
    char[] key = new char[keyBytes];
    Arrays.fill(key, DIGITS.charAt(0));
    int place = keyBytes;
    for (long rest = orderedinserts ? number : shuffled(number, bits); rest != 0; rest >>>= DIGIT_BITS) {
      key[--place] = DIGITS.charAt((int) (rest & 63));
    }
    return new String(key);
  }

  /** Each step can be undone, so no two numbers meet. A hash that was cut to a few bytes would collide. */
  static long shuffled(long number, int bits) {
    long mixed = number;
    for (int round = 0; round < 3; round++) {
      mixed = (mixed + 1) * 0x9E3779B97F4A7C15L & (1L << bits) - 1;
      mixed ^= mixed >>> bits / 2;
    }
    return mixed;
  }
}
