#include <headlight/train/run/detail/progress_bar.h>

#include <fmt/format.h>

namespace headlight::detail {

void ProgressBar::update(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  const bool due = on_terminal_ ? !progress_is_drawn() || now - drawn_ >= std::chrono::milliseconds(100)
                                : progress.due((progress.steps + 9) / 10);
  if (!due) return;

  const double seconds = std::chrono::duration<double>(now - started_).count();
  const double steps_per_second = static_cast<double>(progress.step - first_step_) / seconds;
  const std::string text =
      fmt::format("step {}/{}  loss {:.3f}  {} tokens/s  {} left", progress.step, progress.steps,
                  progress.loss, format_count(steps_per_second * static_cast<double>(tokens_per_step_)),
                  format_duration(static_cast<double>(progress.steps - progress.step) / steps_per_second));
  draw_progress(text, static_cast<double>(progress.step) / static_cast<double>(progress.steps));
  drawn_ = now;
}

}  // namespace headlight::detail
