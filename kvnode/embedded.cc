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

Engine* the_engine;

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
  TimedEngine engine{*the_engine};
  std::string key, value;  // reused, so that a call allocates nothing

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

void copy_in(JNIEnv* java, jbyteArray array, std::string& bytes) {
  bytes.resize(java->GetArrayLength(array));
  java->GetByteArrayRegion(array, 0, bytes.size(), reinterpret_cast<jbyte*>(bytes.data()));
}

jbyteArray copy_out(JNIEnv* java, Bytes bytes) {
  jbyteArray array = java->NewByteArray(bytes.size());
  if (array) java->SetByteArrayRegion(array, 0, bytes.size(), reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

// Runs `work` with the key, unless that is null, in the caller's buffer. A failure becomes a Java exception.
template <typename Result, typename Work>
Result with_key(JNIEnv* java, jbyteArray key, Work work) {
  std::string failure;
  try {
    Caller& caller = Caller::of_this_thread();
    std::lock_guard guard(caller.in_a_call);
    caller.key.clear();
    if (key) {
      copy_in(java, key, caller.key);
      check_key(caller.key);
    }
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

// The read of an update is timed together with the write that follows it.
JNIEXPORT jbyteArray JNICALL Java_testbed_Embedded_get(JNIEnv* java, jclass, jbyteArray key, jboolean of_an_update) {
  return with_key<jbyteArray>(java, key, [&](Caller& caller) {
    caller.engine.begin_command();
    bool found = caller.engine.get(caller.key, [&](Bytes, Bytes value) { caller.value = value; });
    if (!(of_an_update && found)) caller.engine.end_command(of_an_update ? Operation::kUpdate : Operation::kRead);
    return found ? copy_out(java, caller.value) : nullptr;
  });
}

JNIEXPORT void JNICALL Java_testbed_Embedded_put(JNIEnv* java, jclass, jbyteArray key, jbyteArray value,
                                                 jboolean of_an_update) {
  with_key<void>(java, key, [&](Caller& caller) {
    copy_in(java, value, caller.value);
    if (!of_an_update) caller.engine.begin_command();
    caller.engine.put(caller.key, caller.value);
    caller.engine.end_command(of_an_update ? Operation::kUpdate : Operation::kInsert);
  });
}

JNIEXPORT void JNICALL Java_testbed_Embedded_putAll(JNIEnv* java, jclass, jbyteArray batch) {
  with_key<void>(java, nullptr, [&](Caller& caller) {
    copy_in(java, batch, caller.value);
    check_batch(caller.value);
    caller.engine.put_all(caller.value);
  });
}

JNIEXPORT jboolean JNICALL Java_testbed_Embedded_erase(JNIEnv* java, jclass, jbyteArray key) {
  return with_key<jboolean>(java, key, [](Caller& caller) {
    caller.engine.begin_command();
    bool found = caller.engine.get(caller.key, [](Bytes, Bytes) {});
    if (found) caller.engine.erase(caller.key);
    caller.engine.end_command(Operation::kDelete);
    return found;
  });
}

// The values, and then the last one's key if there were `count`. Each is preceded by its length, as in a record.
JNIEXPORT jbyteArray JNICALL Java_testbed_Embedded_scan(JNIEnv* java, jclass, jbyteArray start, jint count,
                                                        jboolean backward) {
  return with_key<jbyteArray>(java, start, [&](Caller& caller) {
    auto append = [&](Bytes key, Bytes value) {
      record::append_part(caller.value, value);
      if (--count == 0) record::append_part(caller.value, key);
      check_reply_size(caller.value);
    };
    caller.value.clear();
    caller.engine.begin_command();
    if (count > 0) caller.engine.scan(caller.key, count, backward ? Direction::kBackward : Direction::kForward, append);
    caller.engine.end_command(Operation::kScan);
    return copy_out(java, caller.value);
  });
}

}  // extern "C"
