package testbed;

import site.ycsb.ByteIterator;

/** Another value, with its seal. */
final class SealedValue extends LazyValue {
  private final Seal seal;
  private final String key;
  private final String field;
  private final ByteIterator source;
  private int check;

  SealedValue(Seal seal, String key, String field, ByteIterator source) {
    super(source.bytesLeft());
    this.seal = seal;
    this.key = key;
    this.field = field;
    this.source = source;
  }

  @Override
  byte[] make(int length) {
    byte[] value = source.toArray();
    check = seal.apply(key, field, value);
    return value;
  }

  int check() {
    bytes();
    return check;
  }
}
