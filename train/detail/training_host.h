#pragma once

#include <headlight/report/terminal.h>
#include <headlight/train/signals.h>

namespace headlight::detail {

// What a run or a sweep reports to: the program's host, with the terminal and the signals for whatever that
// leaves unset. Training stops only where it can be resumed, so no Work throws Stopped outside attempt().
class TrainingHost {
 public:
  explicit TrainingHost(bool quiet) : terminal_(quiet) {}

  bool shows_progress() const { return terminal_.shows_progress(); }

  // Once true it stays so, for a host that says it only once.
  bool wants_stop() { return stopped_ = stopped_ || ask_(); }

  // For work that can be dropped and done again. False if it was stopped.
  bool attempt(const std::function<void()>& work);

 private:
  TerminalScope terminal_;
  StopSignals signals_;
  std::function<bool()> ask_ = std::cref(current_host().stop);
  bool stopped_ = false;
  HostScope unstoppable_{{.stop = [] { return false; }}};
};

}  // namespace headlight::detail
