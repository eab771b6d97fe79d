#pragma once

#include <sys/types.h>

#include <csignal>

namespace headlight::detail {

// While one lives, Ctrl-C, SIGTERM and SIGHUP only ask for a stop. Another Ctrl-C, a second or more later,
// ends the process at once. A pipe that has lost its reader only fails the write. They may nest.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  static bool received();

  // For a child process: the end of `parent` then asks for a stop too.
  static void stop_with_parent(pid_t parent);

 private:
  struct sigaction outer_interrupt_ {};
  struct sigaction outer_terminate_ {};
  struct sigaction outer_hangup_ {};
  struct sigaction outer_pipe_ {};
};

}  // namespace headlight::detail
