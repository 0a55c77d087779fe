package testbed;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.concurrent.ThreadLocalRandom;

/** YCSB's random text, with the same characters at each place, but made eight bytes at a time. */
final class RandomValue extends LazyValue {
  private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  // YCSB masks its bytes with 31, 63 and 95 in turn, and adds a space to each.
  private static final long FIRST_MASK = 0x3F1F5F3F1F5F3F1FL;
  private static final long SPACES = 0x2020202020202020L;
  private static final int PIECE_BYTES = 100;

  private final double compressibility;

  RandomValue(long length, double compressibility) {
    super(length);
    this.compressibility = compressibility;
  }

  /** The length of the part of a piece that is repeated. */
  static int freshBytes(int pieceBytes, double compressibility) {
    return (int) Math.ceil(pieceBytes / compressibility);
  }

  /** It may be longer than the others, so that its fresh part can hold a seal. */
  static int firstPieceBytes(int length, double compressibility) {
    int least = Math.max(PIECE_BYTES, (int) Math.ceil(Seal.SHORTEST_RANDOM_PART * compressibility));
    return compressibility > 1 ? Math.min(length, least) : length;
  }

  @Override
  byte[] make(int length) {
    byte[] value = random(length);
    int piece = firstPieceBytes(length, compressibility);
    for (int start = 0; start < length; piece = Math.min(PIECE_BYTES, length - start)) {
      int fresh = freshBytes(piece, compressibility);
      for (int copied = fresh; copied < piece; copied += fresh) {
        System.arraycopy(value, start, value, start + copied, Math.min(fresh, piece - copied));
      }
      start += piece;
    }
    return value;
  }

  private static byte[] random(int length) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    byte[] value = new byte[length];
    long mask = FIRST_MASK;
    int place = 0;
    for (; place + Long.BYTES <= length; place += Long.BYTES) {
      LONGS.set(value, place, (random.nextLong() & mask) + SPACES);
      mask = mask >>> 16 | mask << 8; // two bytes further on in the pattern of three
    }
    for (long rest = (random.nextLong() & mask) + SPACES; place < length; rest >>>= Byte.SIZE) {
      value[place++] = (byte) rest;
    }
    return value;
  }
}
