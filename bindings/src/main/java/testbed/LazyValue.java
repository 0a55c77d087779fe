package testbed;

import java.util.Arrays;
import site.ycsb.ByteIterator;

/** A value that is made when the binding first reads it, which is when YCSB makes its own. */
abstract class LazyValue extends ByteIterator {
  private final int length;
  private byte[] bytes;
  private int position;

  LazyValue(long length) {
    this.length = (int) length;
  }

  abstract byte[] make(int length);

  final byte[] bytes() {
    if (bytes == null) {
      bytes = make(length);
    }
    return bytes;
  }

  @Override
  public final boolean hasNext() {
    return position < length;
  }

  @Override
  public final byte nextByte() {
    return bytes()[position++];
  }

  @Override
  public final long bytesLeft() {
    return length - position;
  }

  @Override
  public final void reset() {
    position = 0;
  }

  @Override
  public final byte[] toArray() {
    byte[] rest = position == 0 ? bytes() : Arrays.copyOfRange(bytes(), position, length);
    position = length;
    return rest;
  }
}
