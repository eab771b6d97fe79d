#include <headlight/autograd/indexing.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/budget.h>
#include <headlight/inspect/detail/pair_batch.h>
#include <headlight/inspect/detail/passes.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

constexpr double most_batch_bytes = 900e6;
constexpr Index most_batch_tokens = 1024;  // more would only push a small model's activations out of cache

Tensor padded_rows(PairRows rows, Index length, std::vector<Token> PromptPair::*part) {
  std::vector<Token> tokens(rows.size() * length);
  for (std::size_t row = 0; row < rows.size(); ++row)
    std::ranges::copy(rows[row]->*part, tokens.begin() + static_cast<Index>(row) * length);
  return tensor({std::ssize(rows), length}, tokens);
}

Tensor padding_of(PairRows rows, Index length) {
  std::vector<std::int32_t> present;
  for (const PromptPair* pair : rows) {
    for (Index position = 0; position < length; ++position) {
      const bool is_inside = position < std::ssize(pair->clean);
      present.push_back(is_inside && (pair->padding.empty() || pair->padding[position] != 0) ? 1 : 0);
    }
  }
  return std::ranges::count(present, 0) == 0 ? Tensor() : tensor({std::ssize(rows), length}, present);
}

std::vector<NamedTensor> extras_of(PairRows rows) {
  std::vector<NamedTensor> extras = rows.front()->extras;
  for (std::size_t i = 0; i < extras.size(); ++i) {
    std::vector<Tensor> parts;
    for (const PromptPair* pair : rows) parts.push_back(pair->extras[i].tensor);
    extras[i].tensor = concat(parts, 0);
  }
  return extras;
}

}  // namespace

std::vector<const PromptPair*> rows_in_order(const PromptPairs& pairs) {
  std::vector<const PromptPair*> rows;
  rows.reserve(pairs.rows.size());
  for (const PromptPair& pair : pairs.rows) rows.push_back(&pair);
  return rows;
}

std::vector<const PromptPair*> rows_of(const ModelView& model, const PromptPairs& pairs) {
  check_pairs(pairs, model.config().vocab, model.config().context);
  std::vector<const PromptPair*> rows = rows_in_order(pairs);
  std::stable_sort(rows.begin(), rows.end(), [](const PromptPair* a, const PromptPair* b) {
    return a->clean.size() != b->clean.size() ? a->clean.size() < b->clean.size() : a->clean < b->clean;
  });
  return rows;
}

std::vector<Index> asked_positions(const PromptPair& pair) {
  if (pair.targets.empty()) return {std::ssize(pair.clean) - 1};
  std::vector<Index> positions;
  for (Index position = 0; position < std::ssize(pair.targets); ++position) {
    if (pair.targets[position] != ignored_target) positions.push_back(position);
  }
  return positions;
}

Range differing_positions(const PromptPair& pair) {
  const std::vector<Index> asked = asked_positions(pair);
  const Index alike = std::ranges::mismatch(pair.clean, pair.corrupted).in1 - pair.clean.begin();
  return {std::min(alike, asked.front()), asked.back() + 1};
}

std::vector<PairRows> pair_batches(const ModelView& model, PairRows rows, bool shares_prefix) {
  std::vector<PairRows> batches;
  const PairBytes each = pair_bytes(model);
  std::size_t first = 0;
  double bytes = 0;
  Index tokens = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Index length = std::ssize(rows[row]->clean);
    const Range kept = shares_prefix ? differing_positions(*rows[row]) : Range{0, length};
    const double row_bytes = each.of(length, kept.end - kept.begin, std::ssize(asked_positions(*rows[row])));
    bytes += row_bytes;
    tokens += kept.end - kept.begin;
    if (row == first || (bytes <= most_batch_bytes && tokens <= most_batch_tokens)) continue;
    batches.push_back(rows.subspan(first, row - first));
    first = row;
    bytes = row_bytes;
    tokens = kept.end - kept.begin;
  }
  batches.push_back(rows.subspan(first));
  return batches;
}

PairBatch::PairBatch(PairRows rows) : rows(rows) {
  release_free_blocks();  // each batch has sizes of its own, whose blocks would pile up
  Index length = 0;
  for (const PromptPair* pair : rows) length = std::max<Index>(length, std::ssize(pair->clean));
  std::vector<Token> targets(rows.size() * length, ignored_target);
  std::vector<std::int32_t> asked;
  for (Index row = 0; row < std::ssize(rows); ++row) {
    const PromptPair& pair = *rows[row];
    for (const Index position : asked_positions(pair)) {
      const std::span<const Token> answer =
          pair.targets.empty() ? std::span(pair.answer) : std::span(pair.targets).subspan(position, 1);
      questions.push_back({row, position, answer});
      asked.push_back(static_cast<std::int32_t>(row * length + position));
      if (answer.size() == 1) targets[row * length + position] = answer.front();
    }
  }
  places = tensor({std::ssize(asked)}, asked);
  clean.tokens = padded_rows(rows, length, &PromptPair::clean);
  clean.targets = clean.answers = tensor(clean.tokens.shape(), targets);
  clean.padding = padding_of(rows, length);
  clean.extras = extras_of(rows);
  corrupted = clean;
  corrupted.tokens = padded_rows(rows, length, &PromptPair::corrupted);
}

Tensor PairBatch::at_questions(const Tensor& grid) const {
  if (grid.rank() != 3 || grid.shape().without(-1) != clean.tokens.shape()) {
    throw InputError(fmt::format("the prompts are {}, so the model must give [{}, {}, vocab], but it gave {}",
                                 to_string(clean.tokens.shape()), rows.size(), length(),
                                 to_string(grid.shape())));
  }
  return embedding(reshape(grid, {-1, grid.size(-1)}), places);
}

Tensor question_logits(const ModelView& model, const PairBatch& pairs, const Batch& batch) {
  if (!runs_in_halves(model)) return pairs.at_questions(model.logits(batch));
  return read_out_tokens(model, pairs.at_questions(residual_of(model, batch)));
}

PairMetric with_clean_logits(PairMetric metric, std::function<Tensor(const PairBatch&)> make) {
  struct Latest {
    std::vector<const PromptPair*> rows;
    Tensor logits;
  };
  metric.values = [values = metric.values, make = std::move(make), latest = std::make_shared<Latest>()](
                      const Tensor& logits, PairQuestions asked) {
    asked.clean_logits = [&] {
      std::vector<const PromptPair*> rows = asked.rows;
      rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
      const NoTape constant;
      if (rows != latest->rows) *latest = {rows, make(PairBatch(rows))};
      return latest->logits;
    };
    return values(logits, asked);
  };
  return metric;
}

BatchJudge::BatchJudge(const PairMetric& metric, const PairBatch& batch, std::function<Tensor()> clean_logits)
    : metric_(metric), batch_(batch) {
  if (!metric.values)
    throw InputError(fmt::format("the metric {} has no function; set its `values`", metric.name), "metric");
  asked_.clean_logits = [this, make = std::move(clean_logits)] {
    const NoTape constant;
    if (!clean_logits_.defined()) clean_logits_ = detach(make());
    return clean_logits_;
  };
  for (const PairBatch::Question& question : batch.questions) asked_.rows.push_back(batch.rows[question.row]);
}

const PairQuestions& BatchJudge::asked(const Tensor& logits) {
  if (asked_.answer.defined()) return asked_;
  const Index vocab = logits.size(1);
  std::vector<float> answer(logits.count());
  std::vector<float> wrong(logits.count());
  for (Index i = 0; i < std::ssize(batch_.questions); ++i) {
    const auto mark = [&](std::vector<float>& marks, std::span<const Token> tokens) {
      for (const Token token : tokens) {
        if (token >= vocab)
          throw InputError(fmt::format("the model gives {} logits, so token {} is no answer", vocab, token));
        marks[i * vocab + token] = 1;
      }
    };
    mark(answer, batch_.questions[i].answer);
    mark(wrong, asked_.rows[i]->wrong);
  }
  asked_.answer = cast(tensor(logits.shape(), answer), logits.dtype());
  asked_.wrong = cast(tensor(logits.shape(), wrong), logits.dtype());
  return asked_;
}

Tensor BatchJudge::row_means(const Tensor& of_questions) const {
  std::vector<std::int32_t> rows;
  rows.reserve(batch_.questions.size());
  for (const PairBatch::Question& question : batch_.questions)
    rows.push_back(static_cast<std::int32_t>(question.row));
  const auto row_sums = [&](const Tensor& values) {
    return index_add(zeros({std::ssize(batch_.rows)}, values.dtype()), 0, tensor(values.shape(), rows),
                     values);
  };
  return row_sums(of_questions) / row_sums(ones(of_questions.shape(), of_questions.dtype()));
}

Tensor BatchJudge::values(const Tensor& logits) {
  const Tensor values = metric_.values(logits, asked(logits));
  if (!values.defined() || values.shape() != Shape{logits.size(0)}) {
    throw InputError(fmt::format("the metric {} must give one value for each question, [{}], but it gave {}",
                                 metric_.name, logits.size(0),
                                 values.defined() ? to_string(values.shape()) : "nothing"));
  }
  return row_means(cast(values, logits.dtype()));
}

Tensor BatchJudge::benefit(const Tensor& logits) {
  return sum(values(logits)) * (metric_.higher_is_better ? 1.0 : -1.0);
}

double BatchJudge::total(const Tensor& logits) { return sum(cast(values(logits), DType::f64)).item(); }

double BatchJudge::total_loss(const Tensor& logits) {
  return sum(row_means(answer_loss(logits, asked(logits)))).item();
}

double BatchJudge::total_accuracy(const Tensor& logits) {
  return sum(row_means(select(gather(asked(logits).answer, 1, argmax(logits, 1, true)), 1, 0))).item();
}

void add_rows(PairValues& values, BatchJudge& judge, const Tensor& clean, const Tensor& corrupted) {
  const auto before = static_cast<double>(values.each.size());
  const auto add = [&](const Tensor& logits, std::vector<double>& each, double& mean) {
    for (const double value : judge.values(logits).to_vector<double>()) {
      each.push_back(value);
      mean += (value - mean) / static_cast<double>(each.size());
    }
  };
  add(clean, values.each, values.clean);
  add(corrupted, values.each_corrupted, values.corrupted);
  values.accuracy =
      (values.accuracy * before + judge.total_accuracy(clean)) / static_cast<double>(values.each.size());
}

Tensor answer_loss(const Tensor& logits, const PairQuestions& asked) {
  return logsumexp(logits, -1) - logsumexp(where(asked.answer > 0, logits, -HUGE_VAL), -1);
}

}  // namespace headlight::detail
