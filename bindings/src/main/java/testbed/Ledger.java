package testbed;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.PrimitiveIterator;
import java.util.Properties;
import java.util.stream.LongStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** Which key numbers a database holds as a phase begins. collect/ledger.py keeps the file, and gives its format. */
final class Ledger {
  static final String BEFORE = "keys.before";
  static final String AFTER = "keys.after";
  private static final int VERSION = 1;
  private static final int BLOCK_WORDS = 8;

  /** No number from here on has been used. */
  final long end;
  final long records;
  /** A run that was cut short may have used this many numbers from the end on. */
  final long unsureInserts;
  final boolean unsureDeletes;

  private final long first; // all below it are gone, and take no memory
  private final long[] gone; // a bit for each number from the first on. Empty if none of those is
  private final long[] heldBeforeBlock;

  private Ledger(long end, long unsureInserts, boolean unsureDeletes, InputStream bits) throws IOException {
    this.end = end;
    this.unsureInserts = unsureInserts;
    this.unsureDeletes = unsureDeletes;
    ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    long skipped = 0;
    boolean isRead;
    while ((isRead = readWord(bits, word)) && word.getLong(0) == -1) {
      skipped += Long.SIZE;
    }
    first = skipped;
    gone = new long[isRead ? (int) ((end - first + Long.SIZE - 1) / Long.SIZE) : 0];
    for (int place = 0; isRead; isRead = readWord(bits, word)) {
      gone[place++] = word.getLong(0);
    }
    heldBeforeBlock = new long[(gone.length + BLOCK_WORDS - 1) / BLOCK_WORDS];
    long goneSoFar = 0;
    for (int place = 0; place < gone.length; place++) {
      if (place % BLOCK_WORDS == 0) {
        heldBeforeBlock[place / BLOCK_WORDS] = (long) place * Long.SIZE - goneSoFar;
      }
      goneSoFar += Long.bitCount(gone[place]);
    }
    records = end - first - goneSoFar;
  }

  private static boolean readWord(InputStream bits, ByteBuffer word) throws IOException {
    return bits.readNBytes(word.putLong(0, 0).array(), 0, Long.BYTES) > 0;
  }

  /** Without the file keys.before, the database is as its load left it. */
  static Ledger of(Properties properties) {
    String file = properties.getProperty(BEFORE);
    try {
      if (file == null || !Files.exists(Path.of(file))) {
        return new Ledger(loaded(properties), 0, false, InputStream.nullInputStream());
      }
      try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(Path.of(file))))) {
        if (in.readByte() != VERSION) {
          throw new IOException("another release wrote it");
        }
        return new Ledger(in.readLong(), in.readLong(), in.readBoolean(),
            new BufferedInputStream(new InflaterInputStream(in)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the ledger of keys: " + e.getMessage(), e);
    }
  }

  /** As YCSB reads recordcount. */
  static long loaded(Properties properties) {
    long count = Long.parseLong(properties.getProperty("recordcount", "0"));
    return count == 0 ? Integer.MAX_VALUE : count;
  }

  /** The numbers that are gone must ascend. */
  static void write(Path file, long end, LongStream gone) throws IOException {
    try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
      out.writeByte(VERSION);
      out.writeLong(end);
      out.writeLong(0);
      out.writeBoolean(false);
      try (OutputStream bytes = new BufferedOutputStream(new DeflaterOutputStream(out))) {
        long written = 0;
        int bits = 0;
        for (PrimitiveIterator.OfLong numbers = gone.iterator(); numbers.hasNext(); ) {
          long number = numbers.nextLong();
          for (; written < number / Byte.SIZE; written++, bits = 0) {
            bytes.write(bits);
          }
          bits |= 1 << number % Byte.SIZE;
        }
        if (bits != 0) {
          bytes.write(bits);
        }
      }
    }
  }

  boolean holds(long number) {
    long place = number - first;
    return place >= 0 && number < end && (gone.length == 0 || (gone[(int) (place / Long.SIZE)] >>> place & 1) == 0);
  }

  /** The number of the record that has this many older ones. */
  long number(long older) {
    if (gone.length == 0) {
      return first + older;
    }
    int found = Arrays.binarySearch(heldBeforeBlock, older);
    int block = found >= 0 ? found : -found - 2;
    while (block + 1 < heldBeforeBlock.length && heldBeforeBlock[block + 1] == older) {
      block++; // past blocks that are all gone
    }
    long left = older - heldBeforeBlock[block];
    int place = block * BLOCK_WORDS;
    for (int held; left >= (held = Long.bitCount(~gone[place])); place++) {
      left -= held;
    }
    long held = ~gone[place];
    for (; left > 0; left--) {
      held &= held - 1;
    }
    return first + (long) place * Long.SIZE + Long.numberOfTrailingZeros(held);
  }
}
