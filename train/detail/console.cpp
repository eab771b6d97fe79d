#include <headlight/train/detail/console.h>

#include <headlight/data/text.h>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace headlight::detail {
namespace {

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A full disk or a closed terminal must not stop a run for the sake of its progress line.
void print(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

std::string bar(double share, Index width) {
  const auto filled = static_cast<Index>(share * static_cast<double>(width));
  const bool color = color_wanted(stderr);
  std::string text = color ? "\x1b[36m" : "";
  for (Index cell = 0; cell < width; ++cell) text += cell < filled ? "█" : "░";
  return text + (color ? "\x1b[0m " : " ");
}

}  // namespace

bool color_wanted(std::FILE* stream) {
  const char* no_color = std::getenv("NO_COLOR");
  return is_terminal(stream) && (no_color == nullptr || *no_color == '\0');
}

Index terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

void print_note(const std::string& line) { print(printable(line) + "\n"); }
void print_warning(const std::string& line) { print_note("warning: " + line); }

std::string format_duration(double seconds) {
  const auto whole = static_cast<Index>(seconds);
  if (whole < 60) return fmt::format("{:.1f} s", seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string format_count(double count) {
  const char* unit = "";
  for (const char* larger : {"k", "M", "B", "T"}) {
    if (count < 999.5) break;
    count /= 1000;
    unit = larger;
  }
  return fmt::format("{:.3g}{}", count, unit);
}

ProgressBar::ProgressBar(Index first_step, Index tokens_per_step)
    : first_step_(first_step), tokens_per_step_(tokens_per_step), on_terminal_(is_terminal(stderr)) {}

void ProgressBar::update(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  const bool due = on_terminal_ ? drawn_width_ == 0 || now - drawn_ >= std::chrono::milliseconds(100)
                                : progress.due((progress.steps + 9) / 10);
  if (!due) return;

  const double seconds = std::chrono::duration<double>(now - started_).count();
  const double steps_per_second = static_cast<double>(progress.step - first_step_) / seconds;
  std::string text =
      fmt::format("step {}/{}  loss {:.3f}  {} tokens/s  {} left", progress.step, progress.steps,
                  progress.loss, format_count(steps_per_second * static_cast<double>(tokens_per_step_)),
                  format_duration(static_cast<double>(progress.steps - progress.step) / steps_per_second));
  if (!on_terminal_) return print(text + "\n");

  // A line that wrapped, even by the ^C that the terminal echoes, could not be redrawn.
  drawn_width_ = std::max<Index>(terminal_width(stderr) - 3, 1);
  const Index bar_width = std::clamp<Index>(drawn_width_ - 64, 0, 30);
  const double share = static_cast<double>(progress.step) / static_cast<double>(progress.steps);
  text.resize(drawn_width_ - bar_width - 1, ' ');
  print("\r" + bar(share, bar_width) + text);
  drawn_ = now;
}

void ProgressBar::clear() {
  if (drawn_width_ > 0) print("\r" + std::string(drawn_width_, ' ') + "\r");
  drawn_width_ = 0;
}

}  // namespace headlight::detail
