package testbed;

import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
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
      public String scan(String start, int count, boolean backward, List<byte[]> values) {
        Iterator<Map.Entry<String, byte[]>> cursor = backward
            ? map.descendingEntryIterator(null, false, start, true)
            : map.entryIterator(start, true, null, false);
        while (cursor.hasNext()) {
          Map.Entry<String, byte[]> entry = cursor.next();
          values.add(entry.getValue());
          if (values.size() == count) {
            return entry.getKey();
          }
        }
        return null;
      }

      @Override
      public void close() {
        file.close();
      }
    };
  }
}
