// kvnode inside YCSB's JVM: the native methods of testbed.Embedded.
//
// YCSB's threads call the engine directly. The socket stays, for statistics, checkpoints and read-backs.
#include <jni.h>
#include <signal.h>

#include <fstream>
#include <mutex>
#include <set>

#include "commands.h"
#include "engine_time.h"
#include "program.h"
#include "refusals.h"
#include "server.h"

namespace {

// What YCSB calls while it rehearses. It finds the last value that it was given under every key.
class StandIn : public Engine {
 public:
  bool get(Bytes key, const Visit& visit) override {
    scan(key, 1, Direction::kForward, visit);
    return true;
  }

  void put(Bytes, Bytes value) override {
    std::lock_guard guard(lock_);
    value_ = value;
  }

  void put_all(Bytes) override {}
  void erase(Bytes) override {}

  void scan(Bytes, size_t count, Direction, const Visit& visit) override {
    std::lock_guard guard(lock_);
    while (count--) visit("key", value_);
  }

 private:
  std::mutex lock_;
  std::string value_;
};

Engine* the_engine;
StandIn stand_in;
bool uses_stand_in;

// A thread hands its signal mask down to those that it starts, whatever they then call themselves. So this marks
// the engine's own threads too, and collect/probes/thread_cpu.py tells them from the JVM's by it.
void mark_this_thread() {
  sigset_t unused;
  sigemptyset(&unused);
  sigaddset(&unused, SIGWINCH);
  pthread_sigmask(SIG_BLOCK, &unused, nullptr);
}

// One Java thread's use of the engine.
class Caller {
 public:
  static Caller& of_this_thread() {
    thread_local Caller caller;
    return caller;
  }

  // Waits for the calls in progress, and holds every later one for good, so that the engine can close.
  static void shut_all_out() {
    listing_.lock();
    for (Caller* caller : all_) caller->in_a_call.lock();
  }

  std::mutex in_a_call;
  TimedEngine engine{uses_stand_in ? stand_in : *the_engine};
  std::string held;  // what is too large for the buffer that it shares with Java

 private:
  Caller() {
    mark_this_thread();
    std::lock_guard guard(listing_);
    all_.insert(this);
  }

  ~Caller() {
    std::lock_guard guard(listing_);
    all_.erase(this);
  }

  static inline std::mutex listing_;
  static inline std::set<Caller*> all_;
};

jbyteArray copy_out(JNIEnv* java, Bytes bytes) {
  jbyteArray array = java->NewByteArray(bytes.size());
  if (array) java->SetByteArrayRegion(array, 0, bytes.size(), reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

// EmbeddedClient's buffer, which holds a key and then a value. To pass an array instead would cost calls into the JVM.
struct Buffer {
  Buffer(jlong address, jint key_bytes) : start(reinterpret_cast<char*>(address)), value(start + key_bytes) {}

  Bytes key() const {
    Bytes bytes(start, value - start);
    check_key(bytes);
    return bytes;
  }

  char *start, *value;
};

// A failure of `work` becomes a Java exception.
template <typename Result, typename Work>
Result as_a_call(JNIEnv* java, Work work) {
  std::string failure;
  try {
    Caller& caller = Caller::of_this_thread();
    std::lock_guard guard(caller.in_a_call);
    return work(caller);
  } catch (const BadRequest& error) {
    failure = error.what();
  } catch (const std::exception& error) {
    log_engine_error(error.what());
    failure = std::string("engine error: ") + error.what();
  }
  java->ThrowNew(java->FindClass("java/lang/IllegalStateException"), failure.c_str());
  return Result();
}

// Those after the library's path. Java would have decoded them by the locale, which can change a folder's name.
std::vector<std::string> own_arguments() {
  std::ifstream file("/proc/self/cmdline");
  std::string word, library;
  while (std::getline(file, word, '\0') && word != "--kvnode") continue;
  std::getline(file, library, '\0');
  std::vector<std::string> words;
  while (std::getline(file, word, '\0')) words.push_back(word);
  return words;
}

}  // namespace

extern "C" {

JNIEXPORT jint JNICALL Java_testbed_Embedded_serve(JNIEnv* java, jclass embedded) {
  mark_this_thread();
  return run(own_arguments(), [&](int listener, int stop, Engine& engine) {
    the_engine = &engine;
    java->CallStaticVoidMethod(embedded, java->GetStaticMethodID(embedded, "opened", "()V"));
    serve(listener, stop, engine);
    Caller::shut_all_out();
  });
}

JNIEXPORT void JNICALL Java_testbed_Embedded_stop(JNIEnv*, jclass) { raise(SIGTERM); }

JNIEXPORT void JNICALL Java_testbed_Embedded_useStandIn(JNIEnv*, jclass, jboolean used) { uses_stand_in = used; }

JNIEXPORT jlong JNICALL Java_testbed_Embedded_address(JNIEnv* java, jclass, jobject buffer) {
  return reinterpret_cast<jlong>(java->GetDirectBufferAddress(buffer));
}

// The read of an update is timed together with the write that follows it.
JNIEXPORT jint JNICALL Java_testbed_Embedded_get(JNIEnv* java, jclass, jlong address, jint key_bytes, jint room,
                                                 jboolean of_an_update) {
  return as_a_call<jint>(java, [&](Caller& caller) {
    Buffer buffer(address, key_bytes);
    jint size = -1;
    auto keep = [&](Bytes, Bytes value) {
      size = value.size();
      if (size <= room) {
        value.copy(buffer.value, size);
      } else {
        caller.held = value;
      }
    };
    caller.engine.begin_command();
    bool found = caller.engine.get(buffer.key(), std::ref(keep));  // which std::function holds without allocating
    if (!(of_an_update && found)) caller.engine.end_command(of_an_update ? Operation::kUpdate : Operation::kRead);
    return size;
  });
}

JNIEXPORT jbyteArray JNICALL Java_testbed_Embedded_held(JNIEnv* java, jclass) {
  return copy_out(java, Caller::of_this_thread().held);
}

JNIEXPORT void JNICALL Java_testbed_Embedded_put(JNIEnv* java, jclass, jlong address, jint key_bytes, jint value_bytes,
                                                 jboolean of_an_update) {
  as_a_call<void>(java, [&](Caller& caller) {
    Buffer buffer(address, key_bytes);
    Bytes value(buffer.value, value_bytes);
    if (of_an_update) {
      caller.engine.put_after_get(buffer.key(), value);
    } else {
      caller.engine.begin_command();
      caller.engine.put(buffer.key(), value);
    }
    caller.engine.end_command(of_an_update ? Operation::kUpdate : Operation::kInsert);
  });
}

JNIEXPORT void JNICALL Java_testbed_Embedded_putAll(JNIEnv* java, jclass, jlong address, jint bytes) {
  as_a_call<void>(java, [&](Caller& caller) {
    Bytes batch(Buffer(address, 0).value, bytes);
    check_batch(batch);
    caller.engine.put_all(batch);
  });
}

JNIEXPORT jboolean JNICALL Java_testbed_Embedded_erase(JNIEnv* java, jclass, jlong address, jint key_bytes) {
  return as_a_call<jboolean>(java, [&](Caller& caller) {
    Bytes key = Buffer(address, key_bytes).key();
    caller.engine.begin_command();
    bool found = caller.engine.get(key, [](Bytes, Bytes) {});
    if (found) caller.engine.erase(key);
    caller.engine.end_command(Operation::kDelete);
    return found;
  });
}

// The values, and then the last one's key if there were `count`. Each is preceded by its length, as in a record.
JNIEXPORT jbyteArray JNICALL Java_testbed_Embedded_scan(JNIEnv* java, jclass, jlong address, jint key_bytes, jint count,
                                                        jboolean backward) {
  return as_a_call<jbyteArray>(java, [&](Caller& caller) {
    Bytes start = key_bytes < 0 ? Bytes() : Buffer(address, key_bytes).key();
    auto append = [&](Bytes key, Bytes value) {
      record::append_part(caller.held, value);
      if (--count == 0) record::append_part(caller.held, key);
      check_reply_size(caller.held);
    };
    caller.held.clear();
    caller.engine.begin_command();
    if (count > 0) caller.engine.scan(start, count, backward ? Direction::kBackward : Direction::kForward, append);
    caller.engine.end_command(Operation::kScan);
    return copy_out(java, caller.held);
  });
}

}  // extern "C"
