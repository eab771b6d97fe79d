#include <headlight/autograd/grad.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/edge_scores.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/staged_batch.h>

namespace headlight::detail {
namespace {

class BatchScorer {
 public:
  BatchScorer(const StageGraph& stages, const EdgeGraph& graph, PairRows rows, const PairMetric& metric,
              EdgeScores& scores, Work& work)
      : stages_(stages.stages),
        graph_(graph),
        batch_(rows),
        staged_(stages, batch_),
        judge_(metric, batch_, [this] { return clean_logits_; }),
        sign_(metric.higher_is_better ? 1 : -1),
        scores_(scores),
        work_(work),
        clean_(staged_.run(staged_.clean_input())),
        clean_logits_(staged_.logits(clean_.streams.back())),
        sums_(stages_.size()) {}

  // The gradient is the mean of those at these shares of the way from the corrupted input to the clean one.
  void attribute(std::span<const double> shares) {
    const Tensor& from = staged_.corrupted_input();
    for (const double share : shares) {
      add_gradients(share == 1 ? staged_.clean_input() : from + share * (staged_.clean_input() - from),
                    share == 0);
      work_.advance(std::ssize(batch_.rows));
    }
    const Tensor changes = source_changes();
    for (Index index = 0; index <= std::ssize(stages_); ++index) {
      const Tensor gradients = index < std::ssize(stages_)
                                   ? stages_[index].stage->reader_gradients(sums_[index])
                                   : unsqueeze(at_logits_, 0);
      add_products(graph_.layers()[index], gradients, changes, 1 / static_cast<double>(shares.size()));
    }
  }

  void patch_each_edge() {
    const Tensor changes = source_changes();
    const Tensor intact = judge_.values(clean_logits_);
    for (Index index = 0; index <= std::ssize(stages_); ++index) {
      const EdgeGraph::Layer& layer = graph_.layers()[index];
      for (Index reader = 0; reader < layer.readers; ++reader) {
        for (Index source = 0; source < layer.visible; ++source) {
          const Tensor patched =
              judge_.values(staged_.logits(stream_without(index, reader, select(changes, 0, source))));
          for (const double lost : (intact - patched).to_vector<double>())
            scores_.edges[layer.edge(reader, source)].add(sign_ * lost);
          work_.advance(std::ssize(batch_.rows));
        }
      }
    }
  }

 private:
  void add_gradients(const Tensor& input, bool is_corrupted) {
    const Tape tape;
    const StagedPass pass = staged_.run(clone(input).set_requires_grad());
    const Tensor logits = staged_.logits(pass.streams.back());
    std::vector<Tensor> taps;
    for (const StageRun& run : pass.runs) taps.insert(taps.end(), run.taps.begin(), run.taps.end());
    taps.push_back(pass.streams.back());
    std::vector<Tensor> gradients = grad(judge_.benefit(logits), taps, {.allow_unused = true});

    const NoTape unrecorded;
    std::span<const Tensor> left = gradients;
    for (std::size_t index = 0; index < stages_.size(); ++index) {
      const StageRun& run = pass.runs[index];
      stages_[index].stage->add_gradients(sums_[index], run, left.first(run.taps.size()));
      left = left.subspan(run.taps.size());
    }
    at_logits_ = at_logits_.defined() ? at_logits_ + left.front() : left.front();
    if (!is_corrupted) return;
    corrupted_ = pass;
    corrupted_logits_ = logits;
  }

  // Each source's clean output less its corrupted one, [source, token, d_model].
  Tensor source_changes() {
    if (!corrupted_logits_.defined()) {
      corrupted_ = staged_.run(staged_.corrupted_input());
      corrupted_logits_ = staged_.logits(corrupted_.streams.back());
    }
    add_rows(scores_.values, judge_, clean_logits_, corrupted_logits_);

    const Tensor input = staged_.clean_input() - staged_.corrupted_input();
    Tensor changes = empty({graph_.sources(), input.size(0), input.size(1)}, input.dtype());
    select(changes, 0, 0).assign(input);
    for (Index index = 0; index < std::ssize(stages_); ++index) {
      const Stage& stage = *stages_[index].stage;
      for (Index source = 0; source < stage.sources; ++source) {
        select(changes, 0, graph_.layers()[index].first_source + source)
            .assign(stage.change(staged_.tokens(index), clean_.runs[index], corrupted_.runs[index], source));
      }
    }
    return changes;
  }

  // A row's scores for a whole layer are one product, whose inner axis is the row's tokens and the stream.
  void add_products(const EdgeGraph::Layer& layer, const Tensor& gradients, const Tensor& changes,
                    double weight) {
    for (Index row = 0; row < std::ssize(batch_.rows); ++row) {
      const Range tokens = staged_.packing().tokens_of(row);
      const auto of_row = [&](const Tensor& x) {
        return reshape(slice(x, 1, tokens.begin, tokens.end), {x.size(0), -1});
      };
      const Tensor products =
          matmul(of_row(gradients), transpose(of_row(slice(changes, 0, 0, layer.visible))));
      Index edge = layer.first_edge;
      for (const double product : products.to_vector<double>()) scores_.edges[edge++].add(weight * product);
    }
  }

  // The clean run's last stream, when this one reader misses `change`.
  Tensor stream_without(Index index, Index reader, const Tensor& change) const {
    if (index == std::ssize(stages_)) return clean_.streams.back() - change;
    const Stage& stage = *stages_[index].stage;
    const StageTokens tokens = staged_.tokens(index);
    const StageRun& intact = clean_.runs[index];
    std::vector<Tensor> inputs(stage.readers());
    inputs[reader] = intact.input - change;
    const StageRun patched = stage.rerun(tokens, intact, inputs);
    StagedPass pass = clean_.before(index);
    pass.add({.output = intact.output + stage.change(tokens, patched, intact, reader % stage.sources)});
    return staged_.finish(std::move(pass)).streams.back();
  }

  const std::vector<PlacedStage>& stages_;
  const EdgeGraph& graph_;
  PairBatch batch_;
  StagedBatch staged_;
  BatchJudge judge_;
  double sign_;
  EdgeScores& scores_;
  Work& work_;
  StagedPass clean_;
  Tensor clean_logits_;
  StagedPass corrupted_;
  Tensor corrupted_logits_;
  std::vector<GradientSums> sums_;
  Tensor at_logits_;
};

std::vector<double> shares_of(const EdgeOptions& options) {
  if (options.method == EdgeMethod::eap) return {1};
  std::vector<double> shares;
  // The corrupted run comes last, since it is kept.
  for (Index step = options.steps - 1; step >= 0; --step)
    shares.push_back(static_cast<double>(step) / static_cast<double>(options.steps));
  return shares;
}

}  // namespace

EdgeScores score_edges(const StageGraph& stages, const EdgeGraph& graph, PairRows rows,
                       const PairMetric& metric, const EdgeOptions& options) {
  EdgeScores scores{std::vector<RowMean>(graph.count()),
                    {.metric = metric.name, .higher_is_better = metric.higher_is_better}};
  const bool is_exact = options.method == EdgeMethod::exact;
  const std::vector<double> shares = shares_of(options);
  Work work("scoring the edges", std::ssize(rows) * (is_exact ? graph.count() : std::ssize(shares)));
  for (const PairRows some : pair_batches(stages.model, rows, stages.causal)) {
    const Inspecting inspecting(stages.model);
    BatchScorer scorer(stages, graph, some, metric, scores, work);
    is_exact ? scorer.patch_each_edge() : scorer.attribute(shares);
  }
  return scores;
}

}  // namespace headlight::detail
