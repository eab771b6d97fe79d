#pragma once

#include <csignal>

namespace headlight::detail {

// While one lives, Ctrl-C, SIGTERM and SIGHUP only ask for a stop. Another Ctrl-C, a second or more later,
// ends the process at once. They may nest.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  static bool received();

 private:
  struct sigaction outer_interrupt_ {};
  struct sigaction outer_terminate_ {};
  struct sigaction outer_hangup_ {};
};

}  // namespace headlight::detail
