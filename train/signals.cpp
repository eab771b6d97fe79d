#include <headlight/train/signals.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace headlight {
namespace {

std::atomic<std::int64_t> received_at_ms{0};
std::atomic<int> watchers{0};

// Launchers such as timeout send one signal twice in quick succession, which is not impatience.
void on_signal(int number) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now_ms = 1 + time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first_ms = 0;
  if (!received_at_ms.compare_exchange_strong(first_ms, now_ms) && number == SIGINT &&
      now_ms - first_ms >= 1000) {
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    static_cast<void>(std::raise(SIGINT));
  }
}

}  // namespace

StopSignals::StopSignals() {
  if (current_host().stop) return;
  scope_.emplace(Host{.stop = received});
  if (watchers++ == 0) received_at_ms = 0;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &outer_interrupt_);
  sigaction(SIGTERM, &action, &outer_terminate_);
  sigaction(SIGHUP, nullptr, &outer_hangup_);
  if (outer_hangup_.sa_handler == SIG_DFL) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it
  sigaction(SIGPIPE, nullptr, &outer_pipe_);
  if (outer_pipe_.sa_handler == SIG_DFL) static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

StopSignals::~StopSignals() {
  if (!scope_) return;
  sigaction(SIGINT, &outer_interrupt_, nullptr);
  sigaction(SIGTERM, &outer_terminate_, nullptr);
  sigaction(SIGHUP, &outer_hangup_, nullptr);
  sigaction(SIGPIPE, &outer_pipe_, nullptr);
  --watchers;
}

bool StopSignals::received() { return watchers > 0 && received_at_ms != 0; }

}  // namespace headlight
