#pragma once

#include <string>
#include <vector>

namespace headlight {

namespace detail {
struct ProfileState;
}

struct ProfileRow {
  std::string op;
  long calls = 0;
  double forward_seconds = 0;
  double backward_seconds = 0;
  double flops = 0;  // 0 for an op that does not count them
};

// Times every op that its thread runs while it lives, users' ops included. An inner one pauses it.
class Profiler {
 public:
  Profiler();
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  std::vector<ProfileRow> rows() const;  // slowest first
  std::string table() const;

 private:
  friend struct detail::ProfileState;
  std::vector<ProfileRow> rows_;
  double started_;
  Profiler* outer_;
};

}  // namespace headlight
