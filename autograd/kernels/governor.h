#pragma once

namespace headlight::kernels {

// OpenMP threads spin at a barrier. When another process takes one of their cores, each region then waits out
// a time slice, and a run slows down tenfold. The governor notices that and uses fewer threads for a while.
// Results do not depend on the thread count, so this changes only the speed.
class Governor {
 public:
  int team_size(int wanted) const;

  // After each region: the clock, and how long the calling thread stood at the barrier, in seconds.
  void record(int team, double now, double waited);

 private:
  void start_window(double now);

  int limit_ = 0;  // 0 for none
  double limited_until_ = 0;
  double back_off_ = 0;
  double window_start_ = 0;
  double waited_ = 0;
  long preemptions_ = 0;
};

}  // namespace headlight::kernels
