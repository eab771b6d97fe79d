// Times attention with a sliding window and without one, in turns, and prints what the window costs.
#include <fmt/format.h>
#include <headlight/autograd/attention.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/runtime.h>
#include <headlight/autograd/tape.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

using namespace headlight;

namespace {

constexpr Index context = 2048;
constexpr Index window = 64;
constexpr Index heads = 4;
constexpr int rounds = 15;

struct Times {
  std::vector<double> forward;
  std::vector<double> both;
};

// The calling thread works on every kernel and spins at its end, so its time is the kernel's, less any
// that other programs took.
double thread_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * static_cast<double>(now.tv_sec) + 1e-6 * static_cast<double>(now.tv_nsec);
}

void time_step(std::array<Tensor, 3>& qkv, const Tensor& upstream, Index keys_seen, Times& times) {
  for (Tensor& each : qkv) each.clear_grad();
  Tape tape;
  const double start = thread_milliseconds();
  const Tensor z = attention(qkv[0], qkv[1], qkv[2], {.window = keys_seen});
  times.forward.push_back(thread_milliseconds() - start);
  tape.backward(z, upstream);
  times.both.push_back(thread_milliseconds() - start);
}

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

}  // namespace

int main() {
  fmt::print(
      "Causal attention at context {} with {} heads, {} threads, {}. Each cell: window of {} / full, in "
      "ms.\n\n",
      context, heads, threads(), simd_target(), window);
  fmt::print("| d_head | forward | ratio | forward and backward | ratio |\n|---|---|---|---|---|\n");
  for (const Index d_head : {16, 64, 128}) {
    const Shape shape{1, context, heads, d_head};
    std::array qkv{randn(shape), randn(shape), randn(shape)};
    for (Tensor& each : qkv) each.set_requires_grad();
    const Tensor upstream = randn(shape);
    Times windowed;
    Times full;
    for (int round = 0; round < rounds; ++round) {
      time_step(qkv, upstream, window, windowed);
      time_step(qkv, upstream, 0, full);
    }
    fmt::print("| {} |", d_head);
    for (const auto part : {&Times::forward, &Times::both}) {
      const double with = median(windowed.*part);
      const double without = median(full.*part);
      fmt::print(" {:.2f} / {:.2f} | {:.3f} |", with, without, with / without);
    }
    fmt::print("\n");
  }
}
