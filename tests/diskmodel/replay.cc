// replay SPREAD: runs the timing model on an imagined clock.
//
// Each line of input is a request: `CLIENT read|write|flush OFFSET BYTES`. A client sends its next
// one 0.1 ms after its last was answered. Prints `SENT ANSWERED` for each line, in milliseconds.
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

#include "timing.h"

int main(int, char** words) {
  using hdd::Kind;
  const std::map<std::string, Kind> kinds{
      {"read", Kind::read}, {"write", Kind::write}, {"flush", Kind::flush}};
  std::map<int, std::deque<hdd::Request>> unsent;
  std::vector<int> clients;
  std::string kind;
  for (int64_t client, offset, bytes; std::cin >> client >> kind >> offset >> bytes;) {
    unsent[client].push_back({clients.size(), kinds.at(kind), offset, bytes});
    clients.push_back(client);
  }

  hdd::Disk disk(atof(words[1]));
  std::vector<hdd::Nanos> sent(clients.size(), -1), answered(clients.size(), -1);
  std::multimap<hdd::Nanos, int> turns;
  for (auto& [client, requests] : unsent) turns.emplace(0, client);
  while (!turns.empty() || disk.next_decision() != hdd::kNever) {
    if (turns.empty() || disk.next_decision() < turns.begin()->first) {
      disk.advance(disk.next_decision());
    } else {
      const auto [now, client] = *turns.begin();
      turns.erase(turns.begin());
      sent[unsent[client].front().id] = now;
      disk.submit(unsent[client].front(), now);
      unsent[client].pop_front();
    }
    for (auto [id, due] : disk.take_answers()) {
      answered[id] = due;
      if (!unsent[clients[id]].empty()) turns.emplace(due + 100'000, clients[id]);
    }
  }
  for (size_t id = 0; id < sent.size(); id++) printf("%f %f\n", sent[id] / 1e6, answered[id] / 1e6);
}
