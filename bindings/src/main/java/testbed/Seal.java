package testbed;

import java.util.Arrays;
import java.util.Properties;
import java.util.zip.CRC32C;

/**
 * Makes a value self-checking, at its usual length and compressibility.
 *
 * <p>The seal replaces the first characters of the value, and is repeated wherever its first piece repeats those.
 * It uses only characters that YCSB's values have too. Characters 1 to 5 hold 30 bits of a checksum: the CRC-32C of
 * the rest, mixed with the key, the field's name, the length, the writer and the salt. Characters 6 and 7 hold the
 * writer, a number for each phase and client, masked with the checksum so that it does not compress.
 */
final class Seal {
  static final int SHORTEST_RANDOM_PART = 16;
  private static final int CHECK_CHARACTERS = 5;
  private static final int LENGTH = CHECK_CHARACTERS + 2;
  private static final int WRITER_MASK = (1 << 12) - 1;
  private static final int NO_WRITER = -1;

  private final boolean enabled;
  private final double compressibility;
  private final int writer;
  private final int salt; // of the load, so that another load's values fail

  /** What a value that was read says of itself. One that carries no seal counts as intact. */
  static final class Reading {
    final int check;
    final int writer;
    final boolean intact;

    private Reading(int check, int writer, boolean intact) {
      this.check = check;
      this.writer = writer;
      this.intact = intact;
    }
  }

  Seal(Properties properties) {
    enabled = Boolean.parseBoolean(properties.getProperty("contents.sealed"));
    compressibility = CompressibleWorkload.ratio(properties);
    writer = Integer.parseInt(properties.getProperty("contents.writer", "0"));
    salt = Integer.parseInt(properties.getProperty("contents.salt", "0"));
  }

  /** Seals the value in place. Returns its checksum, which tells it from the key's other values. */
  int apply(String key, String field, byte[] value) {
    int piece = RandomValue.firstPieceBytes(value.length, compressibility);
    int period = RandomValue.freshBytes(piece, compressibility);
    if (!enabled || period < SHORTEST_RANDOM_PART) {
      return checksum(key, field, NO_WRITER, value, 0, piece, piece);
    }
    int check = checksum(key, field, writer, value, LENGTH, period, piece);
    // Mixed with the checksum, or it would be the same in every value, and compress.
    long bits = (long) ((writer ^ check) & WRITER_MASK) << (6 * CHECK_CHARACTERS) | check;
    for (int i = 0; i < LENGTH; i++) {
      value[i] = (byte) (' ' + (bits >> (6 * i) & 63));
    }
    for (int start = period; start < piece; start += period) {
      System.arraycopy(value, 0, value, start, Math.min(LENGTH, piece - start));
    }
    return check;
  }

  Reading read(String key, String field, byte[] value) {
    Reading reading = read(key, field, value, RandomValue.firstPieceBytes(value.length, compressibility));
    return reading.intact ? reading : read(key, field, value, value.length); // earlier releases wrote one piece
  }

  private Reading read(String key, String field, byte[] value, int piece) {
    int period = RandomValue.freshBytes(piece, compressibility);
    if (!enabled || period < SHORTEST_RANDOM_PART) {
      return new Reading(checksum(key, field, NO_WRITER, value, 0, piece, piece), NO_WRITER, true);
    }
    long bits = 0;
    boolean intact = Arrays.equals(value, period, piece, value, 0, piece - period);
    for (int i = 0; i < LENGTH; i++) {
      int digit = value[i] - ' ';
      intact &= digit >= 0 && digit < 64;
      bits |= (digit & 63L) << (6 * i);
    }
    int check = (int) (bits & (1 << (6 * CHECK_CHARACTERS)) - 1);
    int by = ((int) (bits >> (6 * CHECK_CHARACTERS)) ^ check) & WRITER_MASK;
    return new Reading(check, by, intact && check == checksum(key, field, by, value, LENGTH, period, piece));
  }

  /** 30 bits, of the bytes in [from, to) and all from `rest` on. */
  private int checksum(String key, String field, int by, byte[] value, int from, int to, int rest) {
    CRC32C crc = new CRC32C();
    crc.update(value, from, to - from);
    if (rest < value.length) {
      crc.update(value, rest, value.length - rest);
    }
    long mixed = mix(mix(mix(mix(crc.getValue() ^ salt, key.hashCode()), field.hashCode()), value.length), by);
    return (int) (mixed >>> 34);
  }

  static long mix(long state, int more) {
    return (Long.rotateLeft(state, 29) ^ more) * 0x9E3779B97F4A7C15L;
  }
}
