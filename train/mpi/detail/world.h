// The little that Headlight asks of MPI. It starts on first use, and only under a launcher.
#pragma once

#include <span>
#include <string>

namespace headlight::detail {

struct World {
  int rank = 0;
  int size = 1;
};

World world();

// Lowers the thread count when the processes on one machine would otherwise compete for its cores.
void share_cores_among_processes();

// In place, over all processes. Each waits for the others.
void all_sum(std::span<float> values);
void all_sum(std::span<double> values);
double all_sum(double value);
void barrier();
std::string all_gather(const std::string& text);  // every process's, joined in the order of their ranks

// While one lives this process works alone, as each run of a sweep does.
class Alone {
 public:
  Alone();
  ~Alone();
  Alone(const Alone&) = delete;
  Alone& operator=(const Alone&) = delete;

 private:
  bool outer_;
};

}  // namespace headlight::detail
