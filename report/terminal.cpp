#include <headlight/report/terminal.h>

#include <headlight/data/text.h>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

namespace headlight {
namespace {

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A full disk or a closed terminal must not stop a run for the sake of its progress line.
void print_to_stderr(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

std::atomic<Index> drawn_width{0};  // of the line of progress that is on the terminal

void print_message(const Message& message) {
  detail::erase_progress();
  print_to_stderr((message.kind == Message::Kind::warning ? "warning: " : "") + printable(message.text) +
                  "\n");
}

class StatusLine {
 public:
  explicit StatusLine(std::chrono::milliseconds patience)
      : patience_(on_terminal_ ? patience : 10 * patience) {}

  void operator()(const Work* work) {
    if (work == nullptr) {
      if (std::exchange(shown_, false)) detail::erase_progress();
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
    detail::draw_progress(fmt::format("{}: {} after {}", printable(work->name()), amount,
                                      format_duration(std::chrono::duration<double>(elapsed).count())));
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = is_terminal(stderr);
  Clock::duration patience_;
  std::optional<Clock::time_point> began_;
  Clock::time_point due_;
  bool shown_ = false;
};

std::string filled_bar(double share, Index width) {
  const auto filled = static_cast<Index>(share * static_cast<double>(width));
  const bool color = color_wanted(stderr);
  std::string text = color ? "\x1b[36m" : "";
  for (Index cell = 0; cell < width; ++cell) text += cell < filled ? "█" : "░";
  return text + (color ? "\x1b[0m " : " ");
}

Host terminal_host(bool shows_progress, bool quiet) {
  Host host;
  if (!current_host().message) host.message = print_message;
  if (shows_progress) host.progress = detail::status_line();
  if (quiet) host.progress = detail::show_nothing;
  return host;
}

}  // namespace

TerminalScope::TerminalScope(bool quiet)
    : shows_progress_(!quiet && !current_host().message && !current_host().progress),
      scope_(terminal_host(shows_progress_, quiet)) {}

bool color_wanted(std::FILE* stream) {
  const char* no_color = std::getenv("NO_COLOR");
  return is_terminal(stream) && (no_color == nullptr || *no_color == '\0');
}

Index terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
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

namespace detail {

std::function<void(const Work*)> status_line(std::chrono::milliseconds patience) {
  return StatusLine(patience);
}

bool progress_is_redrawn() { return is_terminal(stderr); }

void draw_progress(std::string text, std::optional<double> share) {
  if (!is_terminal(stderr)) return print_to_stderr(text + "\n");
  // A line that wrapped, even by the ^C that the terminal echoes, could not be redrawn.
  const Index width = std::max<Index>(terminal_width(stderr) - 3, 1);
  const Index bar_width = std::clamp<Index>(width - 64, 0, 30);
  text.resize(share ? width - bar_width - 1 : width, ' ');
  print_to_stderr("\r" + (share ? filled_bar(*share, bar_width) : "") + text);
  drawn_width = width;
}

bool progress_is_drawn() { return drawn_width > 0; }

void erase_progress() {
  if (const Index width = drawn_width.exchange(0); width > 0)
    print_to_stderr("\r" + std::string(width, ' ') + "\r");
}

}  // namespace detail
}  // namespace headlight
