// diskmodel IMAGE FILE SPREAD
//
// Shows IMAGE as FILE, through FUSE, and holds each answer back until timing.h says that it is due.
// Prints a row of CSV each second, and ends when FILE is unmounted. FILE is removed only once all
// is safely in IMAGE, so one that is left shows that writes may have been lost.
#define FUSE_USE_VERSION 31

#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "timing.h"

namespace {

using hdd::Kind;
using hdd::Nanos;
using Clock = std::chrono::steady_clock;
using Buffer = std::unique_ptr<char, decltype(&free)>;

constexpr int kSector = 4096;
constexpr int kWorkers = 16;
constexpr unsigned kMostInFlight = 512;  // more than a loop device sends
constexpr Nanos kGrace = 500'000;  // an answer is late once it is overdue by more than this
constexpr Nanos kHeartbeat = 100'000'000;

Nanos now() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

[[noreturn]] void fail(const char* what, const char* path) {
  fprintf(stderr, "cannot %s %s: %s\n", what, path, strerror(errno));
  _exit(1);
}

struct Pending {
  fuse_req_t call;
  hdd::Request request;
  Buffer data{nullptr, free};
  Nanos due = hdd::kNever;
  bool moved = false;  // the real disk has done its part

  void answer() const {
    if (request.kind == Kind::read) fuse_reply_buf(call, data.get(), request.bytes);
    if (request.kind == Kind::write) fuse_reply_write(call, request.bytes);
    if (request.kind == Kind::flush) fuse_reply_err(call, 0);
  }
};

class Device {
 public:
  Device(const char* path, double spread) : path_(path), disk_(spread) {
    image_ = open(path, O_RDWR | O_DIRECT);  // the host's page cache neither serves nor holds it
    if (image_ < 0) fail("use direct I/O on", path);
    if (flock(image_, LOCK_EX | LOCK_NB)) fail("be the only user of", path);
    size_ = lseek(image_, 0, SEEK_END) / kSector * kSector;
  }

  off_t size() const { return size_; }

  // The real disk works while the modelled one does.
  void serve(fuse_req_t call, Kind kind, off_t offset, size_t bytes, const char* written) {
    if (offset % kSector || bytes % kSector) return void(fuse_reply_err(call, EINVAL));
    std::unique_lock lock(mutex_);
    const hdd::Request request{++requests_, kind, offset, int64_t(bytes)};
    Pending& pending = pending_.emplace(request.id, Pending{call, request}).first->second;
    disk_.submit(request, now());
    lock.unlock();
    if (bytes) pending.data = move_data(request, written);
    lock.lock();
    pending.moved = true;
    lock.unlock();
    changed_.notify_one();
  }

  void keep_time() {
    std::unique_lock lock(mutex_);
    for (Nanos last_look = now(); !ended_;) {
      const Nanos at = now();
      // A process that was frozen cannot know what arrived meanwhile.
      Nanos overdue_since = std::exchange(last_look, at) + 2 * kHeartbeat;
      disk_.advance(at);
      for (auto [id, due] : disk_.take_answers()) pending_.at(id).due = due;
      Nanos wake = std::min(disk_.next_decision(), at + kHeartbeat);
      std::vector<Pending> ready;
      for (auto each = pending_.begin(); each != pending_.end();) {
        Pending& pending = each->second;
        overdue_since = std::min(overdue_since, pending.due);
        if (pending.moved && pending.due <= at) {
          ready.push_back(std::move(pending));
          each = pending_.erase(each);
        } else {
          if (pending.moved) wake = std::min(wake, pending.due);
          ++each;
        }
      }
      count_lateness(overdue_since, at);
      if (ready.empty()) {
        changed_.wait_until(lock, Clock::time_point(std::chrono::nanoseconds(wake)));
        continue;
      }
      lock.unlock();
      for (const Pending& pending : ready) pending.answer();
      ready.clear();
      lock.lock();
    }
  }

  void report() {
    puts("time,requests,busy_s,late_s");
    for (bool last = false; !last;) {
      std::unique_lock lock(mutex_);
      last = ended_;
      const double requests = requests_, busy_s = disk_.busy() / 1e9, late_s = late_ / 1e9;
      lock.unlock();
      const auto wall_time = std::chrono::system_clock::now().time_since_epoch();
      const std::chrono::duration<double> time = wall_time;
      printf("%.3f,%.0f,%.3f,%.3f\n", time.count(), requests, busy_s, late_s);
      fflush(stdout);
      lock.lock();
      ending_.wait_for(lock, std::chrono::seconds(1), [&] { return ended_; });
    }
  }

  void end() {
    if (fsync(image_)) fail("flush", path_);
    std::lock_guard lock(mutex_);
    ended_ = true;
    changed_.notify_one();
    ending_.notify_one();
  }

 private:
  // A fault of the real disk ends the model, so that it cannot pass for one of the engine.
  Buffer move_data(const hdd::Request& request, const char* written) const {
    Buffer data(static_cast<char*>(aligned_alloc(kSector, request.bytes)), free);
    if (!data) fail("find memory for", path_);
    if (written) memcpy(data.get(), written, request.bytes);
    const ssize_t moved = written ? pwrite(image_, data.get(), request.bytes, request.offset)
                                  : pread(image_, data.get(), request.bytes, request.offset);
    if (moved != request.bytes) fail(written ? "write to" : "read from", path_);
    if (written) data.reset();
    return data;
  }

  // Each moment counts once, however many answers were late in it.
  void count_lateness(Nanos due, Nanos until) {
    const Nanos from = std::max(due + kGrace, counted_until_);
    if (until <= from) return;
    late_ += until - from;
    counted_until_ = until;
  }

  const char* const path_;
  int image_;
  off_t size_;
  std::mutex mutex_;
  std::condition_variable changed_, ending_;
  hdd::Disk disk_;
  std::map<uint64_t, Pending> pending_;
  uint64_t requests_ = 0;
  Nanos late_ = 0, counted_until_ = 0;
  bool ended_ = false;
};

Device& device_of(fuse_req_t call) { return *static_cast<Device*>(fuse_req_userdata(call)); }

fuse_lowlevel_ops operations() {
  fuse_lowlevel_ops ops{};
  ops.init = [](void*, fuse_conn_info* connection) {
    connection->max_write = hdd::kSegmentBytes;
    connection->max_background = connection->congestion_threshold = kMostInFlight;
  };
  ops.getattr = [](fuse_req_t call, fuse_ino_t inode, fuse_file_info*) {
    struct stat file {};
    file.st_ino = inode;
    file.st_mode = S_IFREG | 0600;
    file.st_nlink = 1;
    file.st_size = device_of(call).size();
    fuse_reply_attr(call, &file, /*valid for seconds=*/1e9);
  };
  ops.open = [](fuse_req_t call, fuse_ino_t, fuse_file_info* file) {
    file->direct_io = 1;
    fuse_reply_open(call, file);
  };
  ops.read = [](fuse_req_t call, fuse_ino_t, size_t bytes, off_t offset, fuse_file_info*) {
    const off_t left = std::max<off_t>(device_of(call).size() - offset, 0);
    device_of(call).serve(call, Kind::read, offset, std::min<off_t>(bytes, left), nullptr);
  };
  ops.write = [](fuse_req_t call, fuse_ino_t, const char* data, size_t bytes, off_t offset,
                 fuse_file_info*) {
    device_of(call).serve(call, Kind::write, offset, bytes, data);
  };
  ops.fsync = [](fuse_req_t call, fuse_ino_t, int, fuse_file_info*) {
    device_of(call).serve(call, Kind::flush, 0, 0, nullptr);
  };
  return ops;
}

// libfuse's own loop starts threads on demand, and how many depends on its version.
void work(fuse_session* session) {
  fuse_buf buffer{};
  for (int got; (got = fuse_session_receive_buf(session, &buffer)) > 0 || got == -EINTR;)
    if (got > 0) fuse_session_process_buf(session, &buffer);
}

// Either may be refused, as in a container. Any lateness that follows is counted.
void ask_for_precedence() {
  const sched_param lowest_real_time{1};
  sched_setscheduler(0, SCHED_FIFO, &lowest_real_time);
  prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);  // its allocations must not wait for its own device
}

}  // namespace

int main(int count, char** words) {
  if (count != 4 || atof(words[3]) < 1) {
    fputs("usage: diskmodel IMAGE FILE SPREAD, where SPREAD is 1 or more\n", stderr);
    return 2;
  }
  const char* file = words[2];
  ask_for_precedence();
  Device device(words[1], atof(words[3]));

  char options[] = "-oallow_other,default_permissions,fsname=diskmodel";
  char* fuse_words[] = {words[0], options};
  fuse_args arguments = FUSE_ARGS_INIT(2, fuse_words);
  const fuse_lowlevel_ops ops = operations();
  fuse_session* session = fuse_session_new(&arguments, &ops, sizeof ops, &device);
  if (mknod(file, S_IFREG | 0600, 0)) fail("create", file);
  if (!session || fuse_session_mount(session, file)) {
    unlink(file);
    return 1;  // libfuse has said why
  }

  std::vector<std::thread> workers;
  for (int i = 0; i < kWorkers; i++) workers.emplace_back(work, session);
  std::thread clock(&Device::keep_time, &device), reporter(&Device::report, &device);
  for (std::thread& worker : workers) worker.join();
  device.end();
  clock.join();
  reporter.join();
  // Still a mount point if the connection was aborted, and then writes were lost.
  if (unlink(file)) fail("remove", file);
}
