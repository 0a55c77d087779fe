"""What is known of the bindings that come with YCSB, from the source of 0.17.0 and later."""

from pydantic import BaseModel

HOME = "ycsb_home"  # the setting that makes a system's `binding` a name in that release

# Only for advice. The user's release says which it has.
NAMES = frozenset(
    """accumulo accumulo1.6 accumulo1.7 accumulo1.8 accumulo1.9 aerospike arangodb arangodb3
    asynchbase azurecosmos azuretablestorage cassandra-cql cassandra2-cql cloudspanner couchbase
    couchbase2 crail dynamodb elasticsearch elasticsearch5 elasticsearch5-rest foundationdb geode
    googlebigtable googlebigtable2 googledatastore griddb hbase098 hbase1 hbase10 hbase12 hbase14
    hbase2 hbase20 hypertable ignite ignite-sql infinispan infinispan-cs jdbc kudu maprdb
    maprjsondb memcached mongodb mongodb-async nosqldb orientdb postgrenosql rados redis rest riak
    rocksdb s3 scylla seaweedfs solr solr6 solr7 tablestore tarantool voltdb
    zookeeper""".split()  # noqa: SIM905
)
# Their update stores the fields that it is given in place of the record, and loses the others.
REPLACE_THE_RECORD = frozenset(
    "aerospike couchbase crail geode infinispan-cs memcached postgrenosql rados tarantool".split()  # noqa: SIM905
)
_USUAL = {"cassandra": "cassandra-cql", "hbase": "hbase20", "mongo": "mongodb"}
_SERVER_PROPERTY = {
    "cassandra-cql": "hosts=HOST",
    "jdbc": "db.url=URL -p db.driver=CLASS",
    "memcached": "memcached.hosts=HOST:PORT",
    "mongodb": "mongodb.url=mongodb://HOST/ycsb",
    "mongodb-async": "mongodb.url=mongodb://HOST/ycsb",
}


class FoundBinding(BaseModel):
    """Where the client nodes have it."""

    class_name: str
    folders: list[str]
    jars: list[str]


def how_to_measure(word: str) -> str | None:
    """If the word names one of YCSB's bindings, or its server."""
    name = _USUAL.get(word.lower(), word.lower())
    if name not in NAMES:
        return None
    server = _SERVER_PROPERTY.get(name, "PROPERTY=VALUE")
    return (
        f"The test-bed does not start {word}, but can measure one that you run, through YCSB's own "
        "binding. Unpack YCSB 0.17.0 on the client nodes, and give:\n"
        f"  --systems external --set {HOME}=FOLDER --set binding={name} -p {server}\n"
        "The binding's README in that folder lists its properties."
    )
