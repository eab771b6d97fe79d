// What a run prints while it works. All of it goes to stderr.
#pragma once

#include <headlight/train/loop.h>

#include <chrono>
#include <cstdio>

namespace headlight::detail {

bool color_wanted(std::FILE* stream);  // a terminal, unless NO_COLOR is set
Index terminal_width(std::FILE* stream);

// One line, made printable.
void print_note(const std::string& line);
void print_warning(const std::string& line);

std::string format_duration(double seconds);  // "4.2 s", "3 min 05 s", "2 h 10 min"
std::string format_count(double count);       // "108k", "1.2M"

// On a terminal, one line that is redrawn. Elsewhere, a plain line at each tenth of the run.
class ProgressBar {
 public:
  ProgressBar(Index first_step, Index tokens_per_step);
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void update(const Progress& progress);
  void clear();  // before anything else is printed

 private:
  using Clock = std::chrono::steady_clock;

  Index first_step_;
  Index tokens_per_step_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_{};
  Index drawn_width_ = 0;
};

}  // namespace headlight::detail
