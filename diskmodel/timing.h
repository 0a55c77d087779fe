// When a hard disk would answer each request. Pure: it moves no data, and is told the time.
//
// The Symas study's disk was a Seagate Momentus 7200.4 (ST9500420AS). Its data sheet was not available, so several
// figures are borrowed from similar disks or assumed. None was fitted to a database's results. The sources are:
//   [launch] https://www.itbusinessedge.com/cm/blogs/cole/seagate-bulks-up-to-15-tb/?cs=12194
//   [5K320]  https://manualsdump.com/en/manuals/hitachi-hts543280l9a300-hts543212l9sa00/112335/19
//   [7200.3] https://techreport.com/review/15079/seven-2-5-inch-mobile-drives-compared/2
//
// Assumed: the request that is reached soonest goes first; the disk reads one track ahead; and reads go before writes
// until the write cache is full, when each gets half of the head's time.
// Left out: the slower inner tracks, reads that the disk's cache could serve again, and the study's I/O scheduler.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <limits>
#include <utility>
#include <vector>

namespace hdd {

using Nanos = int64_t;

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();
constexpr double kCapacityBytes = 500e9;  // [launch]
constexpr Nanos kRotation = 60'000'000'000 / 7200;  // [launch]
constexpr Nanos kMeanAccess = 16'000'000;  // the study's figure, over the whole disk
constexpr Nanos kShortestSeek = 1'000'000;  // Hitachi's 2.5-inch [5K320], whose mean is 12 ms and longest 20 ms
// A seek grows with the root of its distance, which averages 8/15 between two random tracks.
// The curve is assumed. Its size follows from kMeanAccess: 11.8 ms on average, and 21.3 ms at most.
constexpr Nanos kSeekRange = (kMeanAccess - kRotation / 2 - kShortestSeek) * 15 / 8;
// The [7200.3] has 80 MB/s at 160 GB a platter. At 250 GB, a track holds about sqrt(250/160) times as much.
constexpr Nanos kPerByte = 10;  // 100 MB/s
constexpr int64_t kTrackBytes = kRotation / kPerByte;
constexpr double kLinkPerByte = 1e9 / 300e6;  // SATA at 3 Gb/s, as on the [7200.3]
constexpr size_t kQueueDepth = 32;  // the NCQ depth that Linux reports for this disk
constexpr int kMostOvertakings = 2 * kQueueDepth;
// The cache has 16 MB [launch]. Its division is assumed.
constexpr size_t kSegments = 32;  // of the write cache; each holds one contiguous run
constexpr int64_t kSegmentBytes = 512 << 10;

enum class Kind { read, write, flush };

struct Request {
  uint64_t id;
  Kind kind;
  int64_t offset, bytes;  // a write is at most a segment
};

struct Answer {
  uint64_t id;
  Nanos due;
};

class Disk {
 public:
  // Two offsets lie `spread` times as far apart on the platter as they do in the image.
  explicit Disk(double spread) : spread_(spread) {}

  void submit(const Request& request, Nanos now) {
    advance(now);
    arrived_.push_back(request);
    accept();
    advance(now);
  }

  // Makes the decisions that fell due by `now`, each as of its own time.
  void advance(Nanos now) {
    while (next_decision() <= now) {
      now_ = std::max(now_, free_at_);
      decide();
      accept();
    }
    now_ = std::max(now_, now);
  }

  Nanos next_decision() const { return drained() && arrived_.empty() ? kNever : free_at_; }
  std::vector<Answer> take_answers() { return std::exchange(answers_, {}); }
  Nanos busy() const { return busy_; }

 private:
  bool drained() const { return reads_.empty() && writes_.empty() && cache_.empty(); }

  // A flush holds back all that came after it, as SATA's does. A write is answered once cached.
  void accept() {
    for (; !arrived_.empty() && arrived_.front().kind != Kind::flush; arrived_.pop_front())
      (arrived_.front().kind == Kind::read ? reads_ : writes_).push_back(arrived_.front());
    for (; !writes_.empty() && cache(writes_.front()); writes_.pop_front()) {
      link_free_at_ = std::max(link_free_at_, now_) + link_time(writes_.front());
      answers_.push_back({writes_.front().id, link_free_at_});
    }
  }

  bool cache(const Request& write) {
    for (Request& run : cache_) {
      if (run.offset + run.bytes == write.offset && run.bytes + write.bytes <= kSegmentBytes) {
        run.bytes += write.bytes;
        return true;
      }
    }
    if (cache_.size() == kSegments) return false;
    cache_.push_back(write);
    return true;
  }

  // Reads go first until the cache is full. Then reads and writes share the head's time equally.
  void decide() {
    if (drained()) {
      answers_.push_back({arrived_.front().id, now_});
      arrived_.pop_front();
      return;
    }
    const bool contended = !reads_.empty() && !writes_.empty();
    const bool reads = contended ? owed_to_writes_ <= 0 : !reads_.empty();
    const Request request = reads ? take_read() : take(cache_, nearest(cache_));
    passed_at_ = reached_at(request) + request.bytes * kPerByte;
    free_at_ = std::max(passed_at_, now_ + link_time(request));
    head_ = request.offset + request.bytes;
    reading_ahead_ = reads;
    const Nanos took = free_at_ - now_;
    busy_ += took;
    if (contended) owed_to_writes_ += reads ? took : -took;
    if (reads) answers_.push_back({request.id, free_at_});
  }

  Request take_read() {
    const size_t chosen = overtakings_ < kMostOvertakings ? nearest(reads_) : 0;
    overtakings_ = chosen ? overtakings_ + 1 : 0;
    return take(reads_, chosen);
  }

  static Request take(std::deque<Request>& queue, size_t index) {
    const Request request = queue[index];
    queue.erase(queue.begin() + index);
    return request;
  }

  size_t nearest(const std::deque<Request>& queue) const {
    const auto end = queue.begin() + std::min(queue.size(), kQueueDepth);
    const auto sooner = [&](auto& a, auto& b) { return reached_at(a) < reached_at(b); };
    return std::min_element(queue.begin(), end, sooner) - queue.begin();
  }

  // When its first byte is under the head. After a read the disk reads on, up to a track ahead.
  Nanos reached_at(const Request& request) const {
    const int64_t gap = request.offset - head_;
    if (reading_ahead_ && request.kind == Kind::read && 0 <= gap && gap < kTrackBytes)
      return std::max(passed_at_ + gap * kPerByte, now_ - kRotation);
    const Nanos on_track = now_ + seek_time(std::abs(gap));
    const Nanos turn = (request.offset * kPerByte - on_track) % kRotation;
    return on_track + (turn + kRotation) % kRotation;
  }

  Nanos seek_time(int64_t bytes) const {
    if (bytes < kTrackBytes) return 0;
    const double stroke = std::min(1.0, bytes * spread_ / kCapacityBytes);
    return kShortestSeek + Nanos(kSeekRange * std::sqrt(stroke));
  }

  static Nanos link_time(const Request& request) { return Nanos(request.bytes * kLinkPerByte); }

  const double spread_;
  std::deque<Request> arrived_, reads_, writes_, cache_;
  std::vector<Answer> answers_;
  Nanos now_ = 0, free_at_ = 0, link_free_at_ = 0, owed_to_writes_ = 0, busy_ = 0;
  int64_t head_ = 0;
  Nanos passed_at_ = 0;  // when the head was at `head_`
  bool reading_ahead_ = false;
  int overtakings_ = 0;  // of the oldest read
};

}  // namespace hdd
