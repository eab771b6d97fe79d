#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/inspect/probes.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

using detail::check_token;

std::vector<Token> token_pool(const TransformerConfig& config, const ProbeOptions& options) {
  std::vector<Token> pool = options.tokens;
  if (pool.empty()) {
    // A BPE vocabulary starts with markers and single bytes, and ends with rarities.
    const bool large = config.vocab >= 10'000;
    for (Token token = large ? 1000 : 0; token < (large ? 10'000 : config.vocab); ++token)
      pool.push_back(token);
  }
  for (const Token token : pool) check_token(config, token);
  std::sort(pool.begin(), pool.end());
  pool.erase(std::unique(pool.begin(), pool.end()), pool.end());
  if (options.bos) std::erase(pool, *options.bos);
  return pool;
}

std::vector<Index> probe_periods(const ProbeOptions& options, Index longest) {
  for (const Index period : options.periods) {
    if (period < 2 || period > longest) {
      throw InputError(
          fmt::format("a probe of period {} does not fit: this model's context and vocabulary allow 2 to {}",
                      period, longest));
    }
  }
  if (!options.periods.empty()) return options.periods;
  std::vector<Index> periods;
  for (const Index quarters : {2, 3, 4}) {
    const Index period = std::min<Index>(longest, 50) * quarters / 4;
    if (period >= 2 && (periods.empty() || period > periods.back())) periods.push_back(period);
  }
  return periods;
}

// The pool, with its first `count` tokens drawn at random.
std::vector<Token> draw_distinct(std::vector<Token> pool, Index count, Random random) {
  const Index size = std::ssize(pool);
  for (Index i = 0; i < std::min(count, size); ++i) std::swap(pool[i], pool[i + random.below(size - i)]);
  return pool;
}

Batch repeat_batch(const std::vector<Token>& pool, const ProbeOptions& options, Index period, Index rows,
                   bool corrupted) {
  constexpr std::uint64_t probe_stream = 0x70726f6265;  // apart from every step's stream
  const Index start = options.bos ? 1 : 0;
  const Index length = start + 2 * period;
  std::vector<Token> tokens(rows * length, options.bos.value_or(0));
  std::vector<Token> targets(tokens.size(), ignored_target);
  for (Index row = 0; row < rows; ++row) {
    const auto drawn =
        draw_distinct(pool, 2 * period, Random(options.seed).fork(probe_stream).fork(period).fork(row));
    const Index first = row * length + start;
    const Index second = first + period;
    for (Index i = 0; i < period; ++i) {
      const bool replaced = corrupted && i % 2 == 0;
      tokens[first + i] = drawn[replaced ? std::min<Index>(period + i / 2, std::ssize(drawn) - 1) : i];
      tokens[second + i] = drawn[i];
      if (i + 1 < period && replaced == corrupted) targets[second + i] = drawn[i + 1];
    }
  }
  const Tensor answers = tensor({rows, length}, targets);
  return {tensor({rows, length}, tokens), answers, answers};
}

std::vector<Batch> repeat_batches(const TransformerConfig& config, const ProbeOptions& options,
                                  bool corrupted) {
  constexpr Index most_sequences = 4096;
  if (options.sequences < 0 || options.sequences > most_sequences) {
    throw InputError(fmt::format("a probe has 1 to {} sequences of each period, not {}", most_sequences,
                                 options.sequences));
  }
  if (options.bos) check_token(config, *options.bos);
  const std::vector<Token> pool = token_pool(config, options);
  const Index longest = std::min<Index>((config.context - (options.bos ? 1 : 0)) / 2, std::ssize(pool));
  const Index rows = options.sequences > 0 ? options.sequences : detail::is_large(config) ? 4 : 8;
  std::vector<Batch> batches;
  for (const Index period : probe_periods(options, longest)) {
    batches.push_back(repeat_batch(pool, options, period, rows, corrupted));
  }
  return batches;
}

// A file's last window is padded, and heads must not be scored on the padding.
Batch without_padding(const Batch& row) {
  if (row.padding.defined() || !row.extras.empty()) return row;  // it is marked already, or cannot be cut
  Index length = row.tokens.size(1);
  while (length > 1 && row.tokens.at({0, length - 1}) == 0 &&
         row.targets.at({0, length - 1}) == ignored_target) {
    --length;
  }
  const auto cut = [&](const Tensor& x) { return contiguous(slice(x, 1, 0, length)); };
  return {cut(row.tokens), cut(row.targets), cut(row.answers)};
}

Batch joined(const std::vector<Batch>& rows) {
  const auto join = [&](const std::function<Tensor(const Batch&)>& member) {
    std::vector<Tensor> parts;
    parts.reserve(rows.size());
    for (const Batch& row : rows) parts.push_back(member(row));
    return concat(parts, 0);
  };
  Batch batch{join(&Batch::tokens), join(&Batch::targets), join(&Batch::answers)};
  if (std::ranges::any_of(rows, [](const Batch& row) { return row.padding.defined(); })) {
    batch.padding = join([](const Batch& row) {
      return row.padding.defined() ? row.padding : ones(row.tokens.shape(), DType::i32);
    });
  }
  for (const NamedTensor& extra : rows.front().extras)
    batch.extras.push_back({extra.name, join([&](const Batch& row) { return row.extra(extra.name); })});
  return batch;
}

}  // namespace

Probe repeat_probe(const TransformerConfig& config, const ProbeOptions& options) {
  return {"repeated random tokens", repeat_batches(config, options, false)};
}

Probe corrupted_probe(const TransformerConfig& config, const ProbeOptions& options) {
  return {"corrupted random tokens", repeat_batches(config, options, true)};
}

Probe sequence_probe(const TransformerConfig& config, const std::vector<Token>& tokens, std::string name) {
  if (tokens.empty()) throw InputError("the input is empty; give at least one token");
  if (std::ssize(tokens) > config.context) {
    throw InputError(fmt::format("the input has {} tokens, longer than the model's context of {}; shorten it",
                                 tokens.size(), config.context));
  }
  for (const Token token : tokens) check_token(config, token);
  std::vector<Token> next(tokens.begin() + 1, tokens.end());
  next.push_back(ignored_target);
  const Tensor targets = tensor({1, std::ssize(next)}, next);
  return {std::move(name), {{tensor(targets.shape(), tokens), targets, targets}}};
}

Probe validation_probe(const Task& task, Index tokens, std::string name) {
  const TaskInfo& info = task.info();
  const Index rows = std::min(std::max<Index>(tokens / info.context, 1), info.validation_rows);
  const Index rows_per_batch = std::max<Index>(1024 / info.context, 1);

  Probe probe{std::move(name), {}};
  std::vector<Batch> pending;
  const auto flush = [&] {
    if (!pending.empty()) probe.batches.push_back(joined(pending));
    pending.clear();
  };
  for (Index i = 0; i < rows; ++i) {
    const Index index = i * info.validation_rows / rows;
    Batch row = task.validation(1, index);
    if (index + 1 == info.validation_rows) row = without_padding(row);
    if (std::ssize(pending) == rows_per_batch || row.tokens.size(1) < info.context) flush();
    pending.push_back(row);
  }
  flush();
  return probe;
}

}  // namespace headlight
