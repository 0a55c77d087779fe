package testbed;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Streams a trace's requests to whichever thread is free, and after the last begins again. A request waits for the
 * earlier ones of its key, unless both only read. So the threads cannot change what each request finds.
 */
final class Trace {
  static final String FOLDER = "trace.folder";
  private static final Action[] ACTIONS = Action.values();
  private static final int LONGEST_REQUEST = 14 + 255;
  private static final ThreadLocal<Request> IN_HAND = new ThreadLocal<>();

  private final Queue[] queues = Stream.generate(Queue::new).limit(1 << 14).toArray(Queue[]::new);
  private final ByteBuffer buffer = ByteBuffer.allocate(1 << 18).flip();
  private final FileChannel file;
  private boolean isFirstPass = true;

  enum Action { READ, WRITE, DELETE, SCAN }

  /** Of the keys that share a hash. */
  private static final class Queue {
    long taken; // these two under the trace's lock
    long upToTheLastWrite;
    long finished;
  }

  static final class Request {
    Action action;
    String key;
    int size;
    /** Of the key's value. Negative if it has none. */
    int sizeBefore;
    private Queue queue;
    private long follows;
  }

  Trace(Path folder) throws IOException {
    file = FileChannel.open(folder.resolve("requests"));
  }

  /** Whether the key of the request that this thread is making has no record. */
  static boolean expectsNoRecord() {
    return IN_HAND.get().sizeBefore < 0;
  }

  /** Returns when the request may be made. It must then be finished. */
  Request take() throws InterruptedException {
    Request request = next();
    synchronized (request.queue) {
      while (request.queue.finished < request.follows) {
        request.queue.wait();
      }
    }
    IN_HAND.set(request);
    return request;
  }

  void finish(Request request) {
    synchronized (request.queue) {
      request.queue.finished++;
      request.queue.notifyAll();
    }
  }

  private synchronized Request next() {
    if (buffer.remaining() < LONGEST_REQUEST) {
      refill();
    }
    Request request = new Request();
    request.action = ACTIONS[buffer.get()];
    byte[] key = new byte[buffer.get() & 0xFF];
    request.size = buffer.getInt();
    int inTheFirstPass = buffer.getInt();
    int inLaterPasses = buffer.getInt();
    request.sizeBefore = isFirstPass ? inTheFirstPass : inLaterPasses;
    buffer.get(key);
    request.key = new String(key, US_ASCII);
    Queue queue = queues[request.key.hashCode() & queues.length - 1];
    request.queue = queue;
    boolean writes = request.action == Action.WRITE || request.action == Action.DELETE;
    request.follows = writes ? queue.taken : queue.upToTheLastWrite;
    queue.taken++;
    if (writes) {
      queue.upToTheLastWrite = queue.taken;
    }
    return request;
  }

  private void refill() {
    try {
      if (!buffer.hasRemaining() && file.position() == file.size()) {
        file.position(0);
        isFirstPass = false;
      }
      file.read(buffer.compact());
      buffer.flip();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the trace", e);
    }
  }

  void close() throws IOException {
    file.close();
  }
}
