package testbed;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.mapdb.BTreeMap;
import org.mapdb.DB;
import org.mapdb.DBMaker;
import org.mapdb.Serializer;

/** MapDB's B-tree in a mapped file, without its write-ahead log. */
public final class MapDbClient extends StoreClient {
  @Override
  Store open(Path directory) {
    DB file = DBMaker.fileDB(directory.resolve("data.mapdb").toFile()).fileMmapEnable().make();
    // With values inside the nodes, every operation would copy the 32 records of a node.
    BTreeMap<String, byte[]> map =
        file.treeMap("records", Serializer.STRING, Serializer.BYTE_ARRAY).valuesOutsideNodesEnable().createOrOpen();

    return new MapStore(map) {
      @Override
      public List<byte[]> scan(String start, int count) {
        List<byte[]> values = new ArrayList<>();
        Iterator<byte[]> cursor = map.valueIterator(start, true, null, false);
        while (values.size() < count && cursor.hasNext()) {
          values.add(cursor.next());
        }
        return values;
      }

      @Override
      public void close() {
        file.close();
      }
    };
  }
}
