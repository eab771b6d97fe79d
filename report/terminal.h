// Messages and progress on stderr. Nothing else in the library prints.
#pragma once

#include <headlight/autograd/host.h>
#include <headlight/autograd/shape.h>

#include <chrono>
#include <cstdio>
#include <optional>

namespace headlight {

// While one lives, the terminal shows what the program's host does not take: the messages unless it has
// set `message`, and the progress unless it has set either that or `progress`.
class TerminalScope {
 public:
  explicit TerminalScope(bool quiet = false);  // if quiet, nobody is told of progress

  bool shows_progress() const { return shows_progress_; }

 private:
  bool shows_progress_;
  HostScope scope_;
};

bool color_wanted(std::FILE* stream);  // a terminal, unless NO_COLOR is set
Index terminal_width(std::FILE* stream);

std::string format_duration(double seconds);  // "4.2 s", "3 min 05 s", "2 h 10 min"
std::string format_count(double count);       // "108k", "1.2M"

namespace detail {

// Shows the name and the progress of any work that outlasts `patience`. On a terminal that is one line, which
// is redrawn. Elsewhere it is plain lines, which begin later and become rarer.
std::function<void(const Work*)> status_line(
    std::chrono::milliseconds patience = std::chrono::milliseconds(500));

inline void show_nothing(const Work* /*work*/) {}

// On a terminal it replaces the last such line, and begins with a bar if it has a share. A message erases it.
void draw_progress(std::string text, std::optional<double> share = std::nullopt);
bool progress_is_redrawn();  // rather than written line after line
bool progress_is_drawn();
void erase_progress();

}  // namespace detail
}  // namespace headlight
