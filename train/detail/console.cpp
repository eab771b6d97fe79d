#include <headlight/train/detail/console.h>

#include <headlight/autograd/detail/openblas.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>
#include <utility>

namespace headlight::detail {
namespace {

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A full disk or a closed terminal must not stop a run for the sake of its progress line.
void print(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

std::atomic<Index> drawn_width{0};  // of the line of progress that is on the terminal

// A line that wrapped, even by the ^C that the terminal echoes, could not be redrawn.
Index line_width() { return std::max<Index>(terminal_width(stderr) - 3, 1); }

void redraw(const std::string& start, Index start_width, std::string text) {
  drawn_width = line_width();
  text.resize(std::max<Index>(drawn_width - start_width, 0), ' ');
  print("\r" + start + text);
}

void erase_progress() {
  if (const Index width = drawn_width.exchange(0); width > 0) print("\r" + std::string(width, ' ') + "\r");
}

class StatusLine {
 public:
  explicit StatusLine(std::chrono::milliseconds patience)
      : patience_(on_terminal_ ? patience : 10 * patience) {}

  void operator()(const Work* work) {
    if (work == nullptr) {
      if (std::exchange(shown_, false)) erase_progress();
      began_.reset();
      return;
    }
    const Clock::time_point now = Clock::now();
    if (!began_) {
      began_ = now;
      due_ = now + patience_;
    }
    if (now < due_) return;
    const Clock::duration elapsed = now - *began_;
    due_ = now + (on_terminal_ ? patience_ / 5 : elapsed);
    shown_ = true;

    const std::string amount =
        work->total() > 0 ? fmt::format("{}%", 100 * std::min(work->done(), work->total()) / work->total())
                          : format_count(static_cast<double>(work->done()));
    const std::string text = fmt::format("{}: {} after {}", printable(work->name()), amount,
                                         format_duration(std::chrono::duration<double>(elapsed).count()));
    if (!on_terminal_) return print(text + "\n");
    redraw("", 0, text);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = is_terminal(stderr);
  Clock::duration patience_;
  std::optional<Clock::time_point> began_;
  Clock::time_point due_;
  bool shown_ = false;
};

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

void print_message(const Message& message) {
  erase_progress();
  print((message.kind == Message::Kind::warning ? "warning: " : "") + printable(message.text) + "\n");
}

void print_what_was_read(const TaskInfo& task, bool quiet) {
  for (const std::string& note : task.notes) {
    if (!quiet) send_note(note);
  }
  for (const std::string& warning : task.warnings) send_warning(warning);
}

void warn_of_slow_blas() {
  static std::atomic<bool> warned = false;
  if (!slow_blas_warning().empty() && !warned.exchange(true)) send_warning(slow_blas_warning());
}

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

std::function<void(const Work*)> status_line(std::chrono::milliseconds patience) {
  return StatusLine(patience);
}

ProgressBar::ProgressBar(Index first_step, Index tokens_per_step)
    : first_step_(first_step), tokens_per_step_(tokens_per_step), on_terminal_(is_terminal(stderr)) {}

ProgressBar::~ProgressBar() { erase_progress(); }

void ProgressBar::update(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  const bool due = on_terminal_ ? drawn_width == 0 || now - drawn_ >= std::chrono::milliseconds(100)
                                : progress.due((progress.steps + 9) / 10);
  if (!due) return;

  const double seconds = std::chrono::duration<double>(now - started_).count();
  const double steps_per_second = static_cast<double>(progress.step - first_step_) / seconds;
  std::string text =
      fmt::format("step {}/{}  loss {:.3f}  {} tokens/s  {} left", progress.step, progress.steps,
                  progress.loss, format_count(steps_per_second * static_cast<double>(tokens_per_step_)),
                  format_duration(static_cast<double>(progress.steps - progress.step) / steps_per_second));
  if (!on_terminal_) return print(text + "\n");

  const Index bar_width = std::clamp<Index>(line_width() - 64, 0, 30);
  const double share = static_cast<double>(progress.step) / static_cast<double>(progress.steps);
  redraw(bar(share, bar_width), bar_width + 1, std::move(text));
  drawn_ = now;
}

}  // namespace headlight::detail
