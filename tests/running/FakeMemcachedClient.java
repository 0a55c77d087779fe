package example;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.Vector;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;
import site.ycsb.StringByteIterator;

/** A fake of YCSB's binding, with its habits: it logs to standard output, and a missing key is OK. */
public final class FakeMemcachedClient extends DB {
  private Socket socket;
  private BufferedReader answers;

  @Override
  public void init() throws DBException {
    if (getClass().getResource("/logging.properties") == null) {
      throw new DBException("the conf folder is not on the class path");
    }
    String login = "connecting with " + getProperties().getProperty("login") + "\n";
    System.out.print(login.repeat(Integer.parseInt(getProperties().getProperty("log.lines", "1"))));
    String[] server = getProperties().getProperty("memcached.hosts").split(":");
    try {
      socket = new Socket(server[0], Integer.parseInt(server[1]));
      answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
    } catch (IOException e) {
      throw new DBException(e);
    }
  }

  @Override
  public Status read(String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    try {
      if (ask("get " + key).startsWith("VALUE")) {
        for (String field : answers.readLine().split("\t")) {
          String[] parts = field.split("=", 2);
          result.put(parts[0], new StringByteIterator(parts[1]));
        }
        answers.readLine();
      }
      return Status.OK;
    } catch (IOException e) {
      return Status.ERROR;
    }
  }

  @Override
  public Status scan(String table, String start, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> to) {
    return Status.NOT_IMPLEMENTED;
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    return expect("STORED", storing("add", key, values));
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return expect("STORED", storing("replace", key, values));
  }

  @Override
  public Status delete(String table, String key) {
    return expect("DELETED", "delete " + key);
  }

  private static String storing(String verb, String key, Map<String, ByteIterator> values) {
    StringJoiner record = new StringJoiner("\t");
    values.forEach((name, value) -> record.add(name + "=" + value));
    return verb + " " + key + " 0 0 " + record.length() + "\r\n" + record;
  }

  private Status expect(String answer, String request) {
    try {
      return answer.equals(ask(request)) ? Status.OK : Status.ERROR;
    } catch (IOException e) {
      return Status.ERROR;
    }
  }

  private String ask(String request) throws IOException {
    socket.getOutputStream().write((request + "\r\n").getBytes(ISO_8859_1));
    return answers.readLine();
  }
}
