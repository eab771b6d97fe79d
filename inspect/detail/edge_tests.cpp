#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/edge_tests.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/row_mean.h>
#include <headlight/inspect/detail/staged_batch.h>

#include <algorithm>

namespace headlight::detail {
namespace {

// A circuit's pass, as changes to the corrupted one. Nothing outside the circuit changes, or is computed.
class CircuitPass {
 public:
  CircuitPass(const StageGraph& stages, const EdgeGraph& graph, const StagedBatch& staged,
              const StagedPass& corrupted)
      : stages_(stages.stages), graph_(graph), staged_(staged), corrupted_(corrupted) {
    const Tensor& input = staged.clean_input();
    changes_ = empty({graph.sources(), input.size(0), input.size(1)}, input.dtype());
  }

  Tensor logits(const EdgeSet& kept) {
    changed_.clear();
    keep(0, staged_.clean_input() - staged_.corrupted_input());
    for (Index index = 0; index < std::ssize(stages_); ++index) {
      const Stage& stage = *stages_[index].stage;
      const StageRun& base = corrupted_.runs[index];
      const std::vector<Tensor> inputs = reader_inputs(kept, graph_.layers()[index], base.input);
      std::vector<bool> hears(stage.sources);
      for (Index reader = 0; reader < stage.readers(); ++reader) {
        if (inputs[reader].defined()) hears[reader % stage.sources] = true;
      }
      if (std::count(hears.begin(), hears.end(), true) == 0) continue;

      const StageTokens tokens = staged_.tokens(index);
      const StageRun now = stage.rerun(tokens, base, inputs);
      for (Index source = 0; source < stage.sources; ++source) {
        if (hears[source])
          keep(graph_.layers()[index].first_source + source, stage.change(tokens, now, base, source));
      }
    }
    const Tensor last = reader_inputs(kept, graph_.layers().back(), corrupted_.streams.back()).front();
    return staged_.logits(last.defined() ? last : corrupted_.streams.back());
  }

 private:
  void keep(Index source, const Tensor& change) {
    select(changes_, 0, std::ssize(changed_)).assign(change);
    changed_.push_back(source);
  }

  // The corrupted stream with the changes that each reader's edges bring; undefined where they bring none.
  std::vector<Tensor> reader_inputs(const EdgeSet& kept, const EdgeGraph::Layer& layer,
                                    const Tensor& stream) const {
    const auto visible =
        std::span(changed_).first(std::ranges::lower_bound(changed_, layer.visible) - changed_.begin());
    std::vector<Index> readers;
    std::vector<float> mask;
    for (Index reader = 0; reader < layer.readers; ++reader) {
      const auto is_kept = [&](Index source) { return kept[layer.edge(reader, source)]; };
      if (std::ranges::none_of(visible, is_kept)) continue;
      readers.push_back(reader);
      for (const Index source : visible) mask.push_back(is_kept(source) ? 1 : 0);
    }
    std::vector<Tensor> inputs(layer.readers);
    if (readers.empty()) return inputs;
    const Index count = std::ssize(visible);
    const Tensor brought = matmul(cast(tensor({std::ssize(readers), count}, mask), stream.dtype()),
                                  reshape(slice(changes_, 0, 0, count), {count, -1}));
    for (Index i = 0; i < std::ssize(readers); ++i)
      inputs[readers[i]] = stream + reshape(select(brought, 0, i), stream.shape());
    return inputs;
  }

  const std::vector<PlacedStage>& stages_;
  const EdgeGraph& graph_;
  const StagedBatch& staged_;
  const StagedPass& corrupted_;
  std::vector<Index> changed_;  // sources, in their order
  Tensor changes_;              // [source, token, d_model]: theirs, from the first row on
};

}  // namespace

CircuitTester::CircuitTester(const StageGraph& stages, const EdgeGraph& graph, PairRows rows,
                             const PairMetric& metric, std::optional<PairValues> known)
    : stages_(stages),
      graph_(graph),
      rows_(rows),
      metric_(metric),
      whole_(std::move(known).value_or(
          PairValues{.metric = metric.name, .higher_is_better = metric.higher_is_better})) {}

void CircuitTester::run(const std::vector<EdgeSet>& circuits) {
  std::map<EdgeSet, std::vector<double>> fresh;
  for (const EdgeSet& circuit : circuits) {
    if (!values_.contains(circuit)) fresh[circuit];
  }
  if (fresh.empty()) return;

  const bool measures_whole = whole_.each.empty();
  Work work("testing circuits", std::ssize(rows_) * std::ssize(fresh));
  for (const PairRows some : pair_batches(stages_.model, rows_, stages_.causal)) {
    const Inspecting inspecting(stages_.model);
    const PairBatch batch(some);
    const StagedBatch staged(stages_, batch);
    const auto clean_logits = [&] { return staged.logits(staged.run(staged.clean_input()).streams.back()); };
    BatchJudge judge(metric_, batch, clean_logits);
    const StagedPass corrupted = staged.run(staged.corrupted_input());
    if (measures_whole)
      add_rows(whole_, judge, judge.clean_logits(), staged.logits(corrupted.streams.back()));

    CircuitPass pass(stages_, graph_, staged, corrupted);
    for (auto& [circuit, values] : fresh) {
      for (const double value : judge.values(pass.logits(circuit)).to_vector<double>())
        values.push_back(value);
      work.advance(std::ssize(some));
    }
  }
  values_.merge(fresh);
}

CircuitTest CircuitTester::result(const EdgeSet& circuit) const {
  const std::vector<double>& values = values_.at(circuit);
  RowMean value;
  for (const double each : values) value.add(each);
  const double gap = whole_.clean - whole_.corrupted;
  CircuitTest test{.edges = edges_in(circuit),
                   .value = value.mean(),
                   .faithfulness = (value.mean() - whole_.corrupted) / gap + 0.0};

  // Faithfulness is a ratio of two means over the same rows, so its error is that of these residuals.
  RowMean residual;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double empty = whole_.each_corrupted[row];
    residual.add((values[row] - empty - test.faithfulness * (whole_.each[row] - empty)) / gap);
  }
  if (const std::optional<double> margin = residual.margin())
    test.interval = {test.faithfulness - *margin, test.faithfulness + *margin};
  return test;
}

}  // namespace headlight::detail
