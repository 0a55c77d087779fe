package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Properties;

/** Answers on loopback as kvnode or Redis would. It stores nothing, and finds the same record under every stored key. */
final class RespStandIn implements StandIn {
  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final String value;
  private final String record;
  private final byte[] recordReply;

  RespStandIn(Properties properties) throws IOException {
    int fields = Integer.parseInt(properties.getProperty("fieldcount", "10"));
    value = bulk("x".repeat(Integer.parseInt(properties.getProperty("fieldlength", "100"))));
    StringBuilder pairs = new StringBuilder("*" + 2 * fields + "\r\n");
    for (int field = 0; field < fields; field++) {
      pairs.append(bulk(properties.getProperty("fieldnameprefix", "field") + field)).append(value);
    }
    record = pairs.toString();
    recordReply = record.getBytes(UTF_8);
    properties.setProperty("resp.host", listener.getInetAddress().getHostAddress());
    properties.setProperty("resp.port", Integer.toString(listener.getLocalPort()));
    serveTheNextClient();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  private void serveTheNextClient() {
    Thread thread = new Thread(() -> {
      try (Socket socket = listener.accept()) {
        serveTheNextClient();
        for (RespConnection client = new RespConnection(socket); ; ) {
          socket.getOutputStream().write(answer((Object[]) client.readReply())); // a request is an array too
        }
      } catch (IOException | RespConnection.ServerError e) {
        return; // the client has left, or the rehearsal is over
      }
    });
    thread.setDaemon(true);
    thread.start();
  }

  private byte[] answer(Object[] request) {
    switch (word(request, 0)) {
      case "HGETALL":
        return word(request, 1).endsWith(ChangingWorkload.MISSING) ? "*0\r\n".getBytes(UTF_8) : recordReply;
      case "HMGET":
        return ("*" + (request.length - 2) + "\r\n" + value.repeat(request.length - 2)).getBytes(UTF_8);
      case "RANGE":
      case "WALK":
        int count = Integer.parseInt(word(request, 2));
        return ("*" + 2 * count + "\r\n" + (bulk("key") + record).repeat(count)).getBytes(UTF_8);
      case "UPDATE":
      case "DEL":
        return ":1\r\n".getBytes(UTF_8);
      case "HSET":
        return ":0\r\n".getBytes(UTF_8);
      default:
        return "+OK\r\n".getBytes(UTF_8);
    }
  }

  private static String word(Object[] request, int place) {
    return new String((byte[]) request[place], UTF_8);
  }

  private static String bulk(String text) {
    return "$" + text.getBytes(UTF_8).length + "\r\n" + text + "\r\n";
  }
}
