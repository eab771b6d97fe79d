// Times a model's first token after short prompts, its cached generation, and how fast memory can be read.
// It prints one line of JSON, for llama_peer.py.
#include <fmt/format.h>
#include <headlight/autograd/runtime.h>
#include <headlight/models/generate.h>
#include <headlight/models/model_file.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

using namespace headlight;

namespace {

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Reads one word of each cache line, in several distant streams at once.
std::uint32_t read_lines(std::span<const std::int32_t> words, std::size_t streams) {
  const std::size_t gap = words.size() / streams;
  std::uint32_t total = 0;
  for (std::size_t first = 0; first < gap; first += 16) {
    for (std::size_t stream = 0; stream < streams; ++stream) total += words[first + stream * gap];
  }
  return total;
}

// Bytes a second on all threads: the best reading at any number of streams.
double memory_bandwidth(Index bytes) {
  const Tensor memory = zeros({threads(), bytes / 4 / threads()}, DType::i32);
  const std::span<const std::int32_t> words = memory.values<std::int32_t>();
  double best = 0;
  for (std::size_t round = 0; round < 12; ++round) {
    const double seconds = seconds_of([&] {
      std::vector<std::jthread> team;
      for (Index thread = 0; thread < memory.size(0); ++thread) {
        team.emplace_back([&, thread] {
          [[maybe_unused]] const volatile std::uint32_t kept =
              read_lines(words.subspan(thread * memory.size(1), memory.size(1)), 1U << round % 4);
        });
      }
    });
    best = std::max(best, static_cast<double>(bytes) / seconds);
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: bench_inference MODEL NEW_TOKENS [PROMPT_LENGTH...]");
  const LoadedModel model = load_model(argv[1]);
  const auto tokens_per_second = [&](Index prompt, Index new_tokens, int repeats) {
    const auto work = [&] {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        generate(model.module(), model.config(), std::vector<Token>(prompt, 1),
                 {.max_tokens = new_tokens, .sampling = {.temperature = 0}});
      }
    };
    return static_cast<double>(repeats * (prompt + new_tokens - 1)) / seconds_of(work);
  };

  tokens_per_second(1, 1, 1);
  fmt::print("{{\"generation\": {:.2f}", tokens_per_second(1, std::stol(argv[2]), 1));
  for (int i = 3; i < argc; ++i)
    fmt::print(", \"prompt of {}\": {:.2f}", argv[i], tokens_per_second(std::stol(argv[i]), 1, 3));

  Index bytes = 0;
  for (const Tensor& parameter : model.module().parameters()) bytes += 4 * parameter.count();
  fmt::print(", \"weight_bytes\": {}, \"bandwidth\": {:.0f}}}\n", bytes, memory_bandwidth(bytes));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
