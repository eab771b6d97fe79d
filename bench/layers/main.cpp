// Times a training step of one layer for ../layers.py, and prints one line of JSON. Given a file, it also
// saves what the first step started from and computed. It uses only what commit a9b3eda had.
#include <headlight/autograd/profiler.h>
#include <headlight/autograd/tape.h>
#include <headlight/optim/adam.h>

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "subjects.h"

using namespace headlight;

namespace {

// For each tensor, a line with its name and shape, and then its f32 values.
void save(const std::string& path, const std::vector<NamedTensor>& tensors) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (const auto& [name, tensor] : tensors) {
    const std::vector<float> values = tensor.to_vector();
    file << name << ' ' << tensor.shape() << '\n';
    file.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * 4);
  }
}

std::vector<NamedTensor> first_step(bench::Subject& layer, const Tensor& x, const Tensor& target) {
  Tape tape;
  const Tensor loss = layer.loss(x, target);
  tape.backward(loss);
  std::vector<NamedTensor> inputs = layer.named_parameters();
  inputs.push_back({"x", x});
  std::vector<NamedTensor> all = {{"target", target}, {"loss", loss}};
  for (const auto& [name, input] : inputs) {
    all.push_back({name, input});
    if (input.requires_grad()) all.push_back({name + ".grad", input.grad()});
  }
  return all;
}

double median_seconds(const std::function<void()>& step, double total) {
  for (int warmup = 0; warmup < 2; ++warmup) step();
  std::vector<double> times;
  while (times.size() < 3 || std::reduce(times.begin(), times.end()) < total) {
    const auto start = std::chrono::steady_clock::now();
    step();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 7) {
    fmt::print(stderr, "usage: {} LAYER BATCH CONTEXT WIDTH HEADS SECONDS [FILE | --profile]\n",
               arguments[0]);
    return 2;
  }
  const auto size = [&](int i) { return std::stol(arguments[i]); };
  const bench::Sizes sizes{.batch = size(2), .context = size(3), .width = size(4), .heads = size(5)};
  const std::string extra = count > 7 ? arguments[7] : "";
  const auto layer = bench::make_subject(arguments[1], sizes);
  if (layer == nullptr) {
    fmt::print(stderr, "there is no layer named {}\n", arguments[1]);
    return 2;
  }
  Tensor x =
      randn({sizes.batch, sizes.context, sizes.width}).set_requires_grad(layer->follows_other_layers());
  const Tensor target = randn(x.shape());

  std::optional<Profiler> profiler;
  if (extra == "--profile") {
    profiler.emplace();
  } else if (!extra.empty()) {
    save(extra, first_step(*layer, x, target));
  }

  AdamW optimizer(layer->parameters(), {.lr = 1e-4});
  const auto step = [&] {
    optimizer.zero_grad();
    x.clear_grad();
    Tape tape;
    tape.backward(layer->loss(x, target));
    optimizer.step();
  };
  const double seconds = median_seconds(step, std::stod(arguments[6]));
  if (profiler) fmt::print(stderr, "{}", profiler->table());

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{{\"step_ms\": {}, \"peak_rss_mb\": {}}}\n", seconds * 1e3, usage.ru_maxrss / 1024.0);
}
