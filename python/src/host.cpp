#include "host.h"

#include "callbacks.h"

#include <headlight/data/text.h>

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <mutex>

namespace headlight::python {
namespace {

constexpr std::chrono::milliseconds poll_interval{50};

// Taking the GIL may mean waiting for another thread, so long work does it only now and then.
class NowAndThen {
 public:
  bool is_due() {
    const auto now = std::chrono::steady_clock::now();
    if (now < due_) return false;
    due_ = now + poll_interval;
    return true;
  }

 private:
  std::chrono::steady_clock::time_point due_;
};

std::string as_python_call(const Phrase& phrase) {
  std::vector<std::pair<std::string, std::string>> arguments;
  arguments.reserve(phrase.arguments.size());
  for (const auto& [key, value] : phrase.arguments)
    arguments.emplace_back(to_valid_utf8(key), to_valid_utf8(value));
  const WithGil gil;
  return nb::cast<std::string>(package("_keywords", "spell")(phrase.command, arguments));
}

void show_message(nb::handle watcher, const Message& message) {
  const char* const method = message.kind == Message::Kind::warning ? "warn" : "note";
  watcher.attr(method)(printable(message.text));
}

void show_progress(nb::handle watcher, const Work* work) {
  const WithGil gil;
  if (work != nullptr) {
    watcher.attr("show")(printable(work->name()), work->done(), work->total());
    return;
  }
  try {
    watcher.attr("clear")();
  } catch (nb::python_error& error) {
    error.discard_as_unraisable(watcher);  // a destructor is calling
  }
}

Host watched_by(nb::handle watcher) {
  return {.message =
              [watcher](const Message& message) {
                const WithGil gil;
                show_message(watcher, message);
              },
          .progress =
              [watcher, pace = NowAndThen()](const Work* work) mutable {
                if (work == nullptr || pace.is_due()) show_progress(watcher, work);
              },
          .stop =
              [watcher, pace = NowAndThen(), stopped = false]() mutable {
                if (stopped || !pace.is_due()) return stopped;
                const WithGil gil;
                return stopped = nb::cast<bool>(watcher.attr("should_stop")());
              },
          .spell = as_python_call,
          .fork = fork_interpreter};
}

std::timed_mutex turn_mutex;
thread_local int turn_depth = 0;

}  // namespace

InPythonWords::InPythonWords() {
  if (current_host().spell) return;
  const auto show = [](const Message& message) {
    const WithGil gil;
    show_message(package("_host", "Watcher")(), message);
  };
  scope_.emplace(Host{.message = show, .spell = as_python_call});
}

LongCall::LongCall(nb::handle watcher) : scope_(watched_by(watcher)) {}

LongCall::~LongCall() {
  if (std::uncaught_exceptions() == 0) forget_python_errors();
}

Turn::Turn() {
  if (other_threads_rest()) reclaim();
  for (bool has_turn = turn_depth > 0 || turn_mutex.try_lock(); !has_turn;) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const WithoutGil released;
    has_turn = turn_mutex.try_lock_for(poll_interval);
  }
  ++turn_depth;
}

Turn::~Turn() {
  if (--turn_depth == 0) turn_mutex.unlock();
}

void Turn::reclaim() {
  if (turn_depth == 0) new (&turn_mutex) std::timed_mutex;
}

int fork_interpreter() {
  const WithGil gil;
  PyOS_BeforeFork();
  const pid_t child = fork();
  if (child != 0) {
    PyOS_AfterFork_Parent();
    return child;
  }
  PyOS_AfterFork_Child();
  static_cast<void>(std::signal(SIGINT, SIG_IGN));  // the parent passes a stop on, so that the run is saved
  return 0;
}

}  // namespace headlight::python
