#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/staged_batch.h>

#include <algorithm>

namespace headlight::detail {
namespace {

std::vector<Range> positions_to_run(const StageGraph& graph, const PairBatch& batch) {
  std::vector<Range> positions;
  for (const PromptPair* pair : batch.rows)
    positions.push_back(graph.causal ? differing_positions(*pair) : Range{0, batch.length()});
  return positions;
}

// Of each row, the prefix that its two prompts share, less what the row above has too.
Packing prefixes(const StageGraph& graph, const PairBatch& batch) {
  std::vector<Range> positions = positions_to_run(graph, batch);
  for (Range& range : positions) range = {0, range.begin};
  for (std::size_t row = 1; row < positions.size(); ++row) {
    const PromptPair& above = *batch.rows[row - 1];
    const PromptPair& pair = *batch.rows[row];
    if (!pair.extras.empty() || pair.padding != above.padding) continue;
    const Index alike = std::ranges::mismatch(pair.clean, above.clean).in1 - pair.clean.begin();
    positions[row].begin = std::min({alike, positions[row].end, positions[row - 1].end});
  }
  return {positions, batch.length(), true};
}

}  // namespace

StagedPass StagedPass::before(Index stage) const {
  return {{streams.begin(), streams.begin() + stage + 1}, {runs.begin(), runs.begin() + stage}};
}

void StagedPass::add(StageRun run) {
  streams.push_back(streams.back() + run.output);
  runs.push_back(std::move(run));
}

StagedBatch::StagedBatch(const StageGraph& graph, const PairBatch& batch)
    : graph_(graph),
      batch_(batch),
      packing_(positions_to_run(graph, batch), batch.length()),
      backgrounds_(graph.stages.size() + 1),
      mixing_stages_(std::ssize(graph.stages)) {
  while (graph.direct_readout && mixing_stages_ > 0 &&
         !graph.stages[mixing_stages_ - 1].stage->mixes_positions())
    --mixing_stages_;
  std::vector<std::int32_t> asked;
  for (const PairBatch::Question& question : batch.questions)
    asked.push_back(static_cast<std::int32_t>(packing_.token_at(question.row, question.position)));
  asked_ = tensor({std::ssize(asked)}, asked);

  const Point& input = graph.model.structure().block_inputs.front();
  const Tensor embedded = run_until(graph.model, batch.clean, input);
  clean_input_ = packing_.pack(embedded);
  corrupted_input_ = packing_.pack(run_until(graph.model, batch.corrupted, input));
  run_prefix(embedded);
}

void StagedBatch::run_prefix(const Tensor& embedded) {
  const Packing prefix = prefixes(graph_, batch_);
  if (prefix.count() == 0) return;

  const StageTokens tokens{batch_.corrupted, prefix, {}};
  std::vector<Tensor> streams = {prefix.pack(embedded)};
  Work work("running the shared tokens", mixing_stages_);
  for (Index index = 0; index < mixing_stages_; ++index) {
    const PlacedStage& placed = graph_.stages[index];
    const StageRun run = placed.stage->run(tokens, streams[placed.sees]);
    if (placed.stage->mixes_positions()) backgrounds_[index] = placed.stage->background(tokens, run);
    streams.push_back(streams.back() + run.output);
    work.advance();
  }
  if (!graph_.direct_readout) backgrounds_.back() = prefix.unpack(streams.back());
}

StageTokens StagedBatch::tokens(Index stage) const {
  const bool few_are_read = stage >= mixing_stages_ && asked_.count() < packing_.count();
  return {batch_.corrupted, packing_, backgrounds_[stage], few_are_read ? asked_ : Tensor()};
}

StagedPass StagedBatch::finish(StagedPass pass) const {
  for (Index index = std::ssize(pass.runs); index < std::ssize(graph_.stages); ++index) {
    const PlacedStage& placed = graph_.stages[index];
    pass.add(placed.stage->run(tokens(index), pass.streams[placed.sees]));
  }
  return pass;
}

Tensor StagedBatch::logits(const Tensor& stream) const {
  const ModelView& model = graph_.model;
  if (graph_.direct_readout) return read_out_tokens(model, embedding(stream, asked_));
  const Hook given = model.edit(model.structure().block_outputs.back(), [&](const Tensor& /*own*/) {
    return packing_.unpack(stream, backgrounds_.back());
  });
  return question_logits(model, batch_, batch_.corrupted);
}

}  // namespace headlight::detail
