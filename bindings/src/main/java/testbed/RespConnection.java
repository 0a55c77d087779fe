package testbed;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;

/**
 * One blocking RESP2 connection. It never times out, retries or reconnects: a stall must show as latency, and a lost
 * server as failures.
 *
 * <p>It does its own buffering. Java's buffered streams take a lock for each byte, and the JIT compiler would inline
 * the socket's code at each of their calls, which takes CPU while the first operations are timed.
 */
final class RespConnection implements Closeable {
  private static final int BUFFER_BYTES = 64 << 10;
  private static final int MOST_FRAMING_BYTES = 16;

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final byte[] received = new byte[BUFFER_BYTES];
  private int position;
  private int limit;
  private byte[] unsent = new byte[BUFFER_BYTES];

  /** An error reply. The connection is still good. */
  static final class ServerError extends Exception {
    private static final long serialVersionUID = 1;

    ServerError(String message) {
      super(message, null, false, false);
    }
  }

  RespConnection(String host, int port) throws IOException {
    this(new Socket(host, port));
  }

  RespConnection(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    in = socket.getInputStream();
    out = socket.getOutputStream();
  }

  /** Returns a String (status), Long, byte[], null, or an Object[] of those. */
  Object call(List<byte[]> request) throws IOException, ServerError {
    if (socket.isClosed()) {
      throw new IOException("the connection was lost earlier");
    }
    try {
      int length = encode(request);
      out.write(unsent, 0, length);
      return readReply();
    } catch (IOException | RuntimeException e) {
      // What is left of this reply must not pass for the next one.
      close();
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  /** Leaves the request in `unsent`, and returns its length. */
  private int encode(List<byte[]> request) {
    int end = putLength(0, '*', request.size());
    for (byte[] argument : request) {
      int needed = end + argument.length + MOST_FRAMING_BYTES;
      if (needed > unsent.length) {
        unsent = Arrays.copyOf(unsent, 2 * needed);
      }
      end = putLength(end, '$', argument.length);
      System.arraycopy(argument, 0, unsent, end, argument.length);
      end = putLineEnd(end + argument.length);
    }
    return end;
  }

  private int putLength(int at, char type, int length) {
    unsent[at] = (byte) type;
    int last = at + 1;
    for (int rest = length; rest >= 10; rest /= 10) {
      last++;
    }
    for (int digit = last, rest = length; digit > at; digit--, rest /= 10) {
      unsent[digit] = (byte) ('0' + rest % 10);
    }
    return putLineEnd(last + 1);
  }

  private int putLineEnd(int at) {
    unsent[at] = '\r';
    unsent[at + 1] = '\n';
    return at + 2;
  }

  Object readReply() throws IOException, ServerError {
    int type = readByte();
    String line = readLine();
    switch (type) {
      case '+':
        return line;
      case '-':
        throw new ServerError(line);
      case ':':
        return Long.valueOf(line);
      case '$':
        return line.equals("-1") ? null : readBulk(Integer.parseInt(line));
      case '*':
        Object[] items = new Object[Integer.parseInt(line)];
        for (int i = 0; i < items.length; i++) {
          items[i] = readReply();
        }
        return items;
      default:
        throw new ProtocolException("not a RESP reply: " + (char) type + line);
    }
  }

  private byte[] readBulk(int length) throws IOException {
    byte[] value = new byte[length];
    int buffered = Math.min(length, limit - position);
    System.arraycopy(received, position, value, 0, buffered);
    position += buffered;
    int rest = length - buffered;
    if (in.readNBytes(value, buffered, rest) < rest || readByte() != '\r' || readByte() != '\n') {
      throw new ProtocolException("a value was cut short");
    }
    return value;
  }

  private String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int letter = readByte(); letter != '\r'; letter = readByte()) {
      line.append((char) letter);
    }
    readByte();
    return line.toString();
  }

  private int readByte() throws IOException {
    if (position == limit) {
      receive();
    }
    return received[position++] & 0xff;
  }

  private void receive() throws IOException {
    int count = in.read(received);
    if (count < 0) {
      throw new EOFException("the server closed the connection");
    }
    position = 0;
    limit = count;
  }
}
