// What a run prints while it works. All of it goes to stderr.
#pragma once

#include <headlight/autograd/host.h>
#include <headlight/train/loop.h>

#include <chrono>
#include <cstdio>

namespace headlight::detail {

bool color_wanted(std::FILE* stream);  // a terminal, unless NO_COLOR is set
Index terminal_width(std::FILE* stream);

// One line, made printable. It takes the place of a line of progress.
void print_message(const Message& message);

void print_what_was_read(const TaskInfo& task, bool quiet);  // its warnings even if quiet
void warn_of_slow_blas();                                    // once in a process

std::string format_duration(double seconds);  // "4.2 s", "3 min 05 s", "2 h 10 min"
std::string format_count(double count);       // "108k", "1.2M"

// Shows the name and the progress of any work that outlasts `patience`. On a terminal that is one line, which
// is redrawn. Elsewhere it is plain lines, which begin later and become rarer.
std::function<void(const Work*)> status_line(
    std::chrono::milliseconds patience = std::chrono::milliseconds(500));

inline void show_nothing(const Work* /*work*/) {}

// On a terminal, one line that is redrawn. Elsewhere, a plain line at each tenth of the run.
class ProgressBar {
 public:
  ProgressBar(Index first_step, Index tokens_per_step);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  Index first_step_;
  Index tokens_per_step_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_{};
};

}  // namespace headlight::detail
