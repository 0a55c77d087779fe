package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.List;

/**
 * One blocking RESP2 connection. It never times out, retries or reconnects: a stall must show as latency, and a lost
 * server as failures.
 */
final class RespConnection implements Closeable {
  private static final int BUFFER_BYTES = 64 << 10;

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;

  /** An error reply. The connection is still good. */
  static final class ServerError extends Exception {
    private static final long serialVersionUID = 1;

    ServerError(String message) {
      super(message, null, false, false);
    }
  }

  RespConnection(String host, int port) throws IOException {
    socket = new Socket(host, port);
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    in = new BufferedInputStream(socket.getInputStream(), BUFFER_BYTES);
    out = new BufferedOutputStream(socket.getOutputStream(), BUFFER_BYTES);
  }

  /** Returns a String (status), Long, byte[], null, or an Object[] of those. */
  Object call(List<byte[]> request) throws IOException, ServerError {
    if (socket.isClosed()) {
      throw new IOException("the connection was lost earlier");
    }
    try {
      writeLength('*', request.size());
      for (byte[] argument : request) {
        writeLength('$', argument.length);
        out.write(argument);
        writeLineEnd();
      }
      out.flush();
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

  private void writeLength(char type, int length) throws IOException {
    out.write(type);
    out.write(Integer.toString(length).getBytes(UTF_8));
    writeLineEnd();
  }

  private void writeLineEnd() throws IOException {
    out.write('\r');
    out.write('\n');
  }

  private Object readReply() throws IOException, ServerError {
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
    if (in.readNBytes(value, 0, length) < length || readByte() != '\r' || readByte() != '\n') {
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
    int value = in.read();
    if (value < 0) {
      throw new EOFException("the server closed the connection");
    }
    return value;
  }
}
