package testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.lwjgl.system.MemoryStack.stackPush;
import static org.lwjgl.system.MemoryUtil.NULL;
import static org.lwjgl.util.lmdb.LMDB.MDB_NEXT;
import static org.lwjgl.util.lmdb.LMDB.MDB_NOSYNC;
import static org.lwjgl.util.lmdb.LMDB.MDB_NOTFOUND;
import static org.lwjgl.util.lmdb.LMDB.MDB_NOTLS;
import static org.lwjgl.util.lmdb.LMDB.MDB_PREV;
import static org.lwjgl.util.lmdb.LMDB.MDB_RDONLY;
import static org.lwjgl.util.lmdb.LMDB.MDB_RESERVE;
import static org.lwjgl.util.lmdb.LMDB.MDB_SET_RANGE;
import static org.lwjgl.util.lmdb.LMDB.MDB_SUCCESS;
import static org.lwjgl.util.lmdb.LMDB.MDB_WRITEMAP;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.LongFunction;
import org.lwjgl.PointerBuffer;
import org.lwjgl.system.MemoryStack;
import org.lwjgl.util.lmdb.LMDB;
import org.lwjgl.util.lmdb.MDBVal;
import site.ycsb.DBException;

/** LMDB through LWJGL, which offers the C functions as they are, with the flags that kvnode uses. */
public final class LwjglLmdbClient extends StoreClient {
  @Override
  Store open(Path directory) throws DBException {
    return new Lmdb(directory, requiredNumber("store.map_size"));
  }

  private static final class Lmdb implements Store {
    private final long env;
    private final int dbi;
    // Each thread keeps its reader slot, because taking one needs a lock shared by all readers.
    private final ThreadLocal<Long> readers = ThreadLocal.withInitial(() -> {
      long reader = begin(MDB_RDONLY);
      LMDB.mdb_txn_reset(reader);
      return reader;
    });

    Lmdb(Path directory, long mapSize) {
      try (MemoryStack stack = stackPush()) {
        PointerBuffer made = stack.mallocPointer(1);
        check(LMDB.mdb_env_create(made));
        env = made.get(0);
        check(LMDB.mdb_env_set_mapsize(env, mapSize));
        check(LMDB.mdb_env_set_maxreaders(env, 4096));
        check(LMDB.mdb_env_open(env, directory.toString(), MDB_WRITEMAP | MDB_NOSYNC | MDB_NOTLS, 0644));
        IntBuffer opened = stack.mallocInt(1);
        long transaction = begin(MDB_RDONLY);
        check(LMDB.mdb_dbi_open(transaction, (CharSequence) null, 0, opened));
        check(LMDB.mdb_txn_commit(transaction));
        dbi = opened.get(0);
      }
    }

    @Override
    public byte[] get(String name) {
      return reading(reader ->
          withKey(name, (key, value) -> exists(LMDB.mdb_get(reader, dbi, key, value)) ? copy(value) : null));
    }

    @Override
    public void put(String name, byte[] bytes) {
      writing(writer -> putIn(writer, name, bytes));
    }

    @Override
    public void putAll(Map<String, byte[]> records) {
      writing(writer -> {
        records.forEach((name, bytes) -> putIn(writer, name, bytes));
        return null;
      });
    }

    @Override
    public boolean remove(String name) {
      return writing(writer -> withKey(name, (key, value) -> exists(LMDB.mdb_del(writer, dbi, key, null))));
    }

    @Override
    public String scan(String start, int count, boolean backward, List<byte[]> values) {
      int onward = backward ? MDB_PREV : MDB_NEXT; // from nowhere, to the near end
      return reading(reader -> withKey(start == null ? "" : start, (key, value) -> {
        PointerBuffer made = MemoryStack.stackMallocPointer(1);
        check(LMDB.mdb_cursor_open(reader, dbi, made));
        try {
          int step = start == null ? onward : MDB_SET_RANGE;
          for (; exists(LMDB.mdb_cursor_get(made.get(0), key, value, step)); step = onward) {
            values.add(copy(value));
            if (values.size() == count) {
              return new String(copy(key), UTF_8);
            }
          }
          return null;
        } finally {
          LMDB.mdb_cursor_close(made.get(0));
        }
      }));
    }

    @Override
    public void close() {
      LMDB.mdb_env_close(env);
    }

    private ByteBuffer putIn(long writer, String name, byte[] bytes) {
      return withKey(name, (key, value) -> {
        check(LMDB.mdb_put(writer, dbi, key, value.mv_size(bytes.length), MDB_RESERVE));
        return value.mv_data().put(bytes);
      });
    }

    private long begin(int flags) {
      try (MemoryStack stack = stackPush()) {
        PointerBuffer made = stack.mallocPointer(1);
        check(LMDB.mdb_txn_begin(env, NULL, flags, made));
        return made.get(0);
      }
    }

    private <T> T reading(LongFunction<T> work) {
      long reader = readers.get();
      check(LMDB.mdb_txn_renew(reader));
      try {
        return work.apply(reader);
      } finally {
        LMDB.mdb_txn_reset(reader);
      }
    }

    private <T> T writing(LongFunction<T> work) {
      long writer = begin(0);
      T result;
      try {
        result = work.apply(writer);
      } catch (RuntimeException e) {
        LMDB.mdb_txn_abort(writer);
        throw e;
      }
      check(LMDB.mdb_txn_commit(writer));
      return result;
    }

    /** The work is given the key, and a place for a value. */
    private static <T> T withKey(String key, BiFunction<MDBVal, MDBVal, T> work) {
      try (MemoryStack stack = stackPush()) {
        return work.apply(MDBVal.malloc(stack).mv_data(stack.UTF8(key, false)), MDBVal.calloc(stack));
      }
    }

    private static byte[] copy(MDBVal value) {
      byte[] bytes = new byte[(int) value.mv_size()];
      value.mv_data().get(bytes);
      return bytes;
    }

    private static boolean exists(int code) {
      check(code == MDB_NOTFOUND ? MDB_SUCCESS : code);
      return code == MDB_SUCCESS;
    }

    private static void check(int code) {
      if (code != MDB_SUCCESS) {
        throw new IllegalStateException(LMDB.mdb_strerror(code));
      }
    }
  }
}
