#pragma once

#include <headlight/report/terminal.h>
#include <headlight/train/loop.h>

namespace headlight::detail {

// Takes the place of the status line while a run trains. On a terminal it is one line that is redrawn, and
// elsewhere a plain line at each tenth of the run.
class ProgressBar {
 public:
  ProgressBar(Index first_step, Index tokens_per_step)
      : first_step_(first_step), tokens_per_step_(tokens_per_step) {}
  ~ProgressBar() { erase_progress(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  Index first_step_;
  Index tokens_per_step_;
  bool on_terminal_ = progress_is_redrawn();
  HostScope no_status_line_{{.progress = show_nothing}};
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_{};
};

}  // namespace headlight::detail
