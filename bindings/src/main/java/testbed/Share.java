package testbed;

import java.util.Properties;

/**
 * The keys of one of keys.clients clients, which is number keys.client. They stand in a row without gaps: first the
 * records that the ledger holds, then the client's inserts. The clients take new key numbers in turn.
 *
 * <p>With keys.apart=true they take the ledger's records in turn too, so that none meets another's deletes or writes.
 */
final class Share {
  /** YCSB's generators need this many. */
  private static final int FEWEST_PLACES = 2;

  final Ledger ledger;
  final boolean isApart;
  final long records;
  /** Any places from `records` up to this one are empty. */
  final long firstInsert;

  private final int clients;
  private final int client;

  Share(Properties properties) {
    ledger = Ledger.of(properties);
    clients = Integer.parseInt(properties.getProperty("keys.clients", "1"));
    client = Integer.parseInt(properties.getProperty("keys.client", "0"));
    isApart = Boolean.parseBoolean(properties.getProperty("keys.apart"));
    records = isApart ? (ledger.records + clients - 1 - client) / clients : ledger.records;
    firstInsert = Math.max(records, FEWEST_PLACES);
  }

  long number(long place) {
    if (place >= firstInsert) {
      return ledger.end + (place - firstInsert) * clients + client;
    }
    return ledger.number(isApart ? place * clients + client : place);
  }
}
