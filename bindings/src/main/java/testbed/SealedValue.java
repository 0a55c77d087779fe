package testbed;

import java.util.Arrays;
import site.ycsb.ByteIterator;

/** A value that is made and sealed when the binding first reads it, which is when YCSB makes its own. */
final class SealedValue extends ByteIterator {
  private final Seal seal;
  private final String key;
  private final String field;
  private final ByteIterator source;
  private final int length;
  private byte[] bytes;
  private int check;
  private int position;

  SealedValue(Seal seal, String key, String field, ByteIterator source) {
    this.seal = seal;
    this.key = key;
    this.field = field;
    this.source = source;
    length = (int) source.bytesLeft();
  }

  private byte[] bytes() {
    if (bytes == null) {
      bytes = source.toArray();
      check = seal.apply(key, field, bytes);
    }
    return bytes;
  }

  int check() {
    bytes();
    return check;
  }

  @Override
  public boolean hasNext() {
    return position < length;
  }

  @Override
  public byte nextByte() {
    return bytes()[position++];
  }

  @Override
  public long bytesLeft() {
    return length - position;
  }

  @Override
  public void reset() {
    position = 0;
  }

  @Override
  public byte[] toArray() {
    byte[] rest = position == 0 ? bytes() : Arrays.copyOfRange(bytes(), position, length);
    position = length;
    return rest;
  }
}
