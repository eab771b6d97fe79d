#pragma once

#include <headlight/autograd/host.h>

#include <csignal>
#include <optional>

namespace headlight {

// While one lives, Ctrl-C, SIGTERM and SIGHUP only ask for a stop, as the host's `stop`. Another Ctrl-C, a
// second or more later, ends the process at once. A pipe that has lost its reader only fails the write.
// If the program's host has a `stop` already, it does nothing.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  static bool received();  // by one that is still alive

 private:
  std::optional<HostScope> scope_;
  struct sigaction outer_interrupt_ {};
  struct sigaction outer_terminate_ {};
  struct sigaction outer_hangup_ {};
  struct sigaction outer_pipe_ {};
};

}  // namespace headlight
