#include <headlight/autograd/kernels/governor.h>

#include <sys/resource.h>

#include <algorithm>

namespace headlight::kernels {
namespace {

constexpr double window_seconds = 0.03;  // several time slices
constexpr double shortest_back_off = 0.1;
constexpr double longest_back_off = 2;

long preemptions_so_far() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nivcsw;
}

}  // namespace

int Governor::team_size(int wanted) const { return limit_ > 0 ? std::min(limit_, wanted) : wanted; }

void Governor::start_window(double now) {
  window_start_ = now;
  waited_ = 0;
  preemptions_ = preemptions_so_far();
}

void Governor::record(int team, double now, double waited) {
  if (limit_ > 0 && now > limited_until_) {
    limit_ = 0;
    return start_window(now);
  }
  waited_ += waited;
  const double elapsed = now - window_start_;
  if (elapsed < window_seconds) return;

  // Uneven pieces also cause waiting, and brief wake-ups of other programs also preempt; contention does
  // both.
  if (waited_ > 0.2 * elapsed && preemptions_so_far() >= preemptions_ + 3) {
    limit_ = std::max(team / 2, 1);
    back_off_ = std::clamp(2 * back_off_, shortest_back_off, longest_back_off);
    limited_until_ = now + back_off_;
  } else if (limit_ == 0) {
    back_off_ *= 0.8;
  }
  start_window(now);
}

}  // namespace headlight::kernels
