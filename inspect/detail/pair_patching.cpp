#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/pair_patching.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/paths.h>
#include <headlight/inspect/detail/staged_batch.h>

#include <algorithm>
#include <array>

namespace headlight::detail {
namespace {

constexpr std::array head_inputs_in_order = {HeadInput::query, HeadInput::key, HeadInput::value};

// The patches are hooks on z, which reach a stage only if it calls that layer, and only it.
std::optional<StageGraph> stages_for_patching(const ModelView& model, PairRows rows) try {
  StageGraph graph = find_stages(model, rows);
  const auto is_a_stage = [&](Index layer) {
    return model.visits(model.sites()[layer].z.hook) == 1 &&
           std::ranges::count(graph.stages, std::optional(layer), &PlacedStage::site) == 1;
  };
  if (graph.direct_readout && std::ranges::all_of(graph.stages, &PlacedStage::direct) &&
      std::ranges::all_of(layers_with(model, &AttentionSite::z), is_a_stage))
    return graph;
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

struct HeadPart {
  std::optional<double> HeadInputRecovery::*recovery;
  Point point;
};

std::vector<HeadPart> parts_of(const ModelView& model, Index layer) {
  const AttentionSite& site = model.sites()[layer];
  std::vector<HeadPart> parts;
  const auto add = [&](auto recovery, const char* name) {
    const Point point{std::string(owner_of(site.z.hook)) + name, site.z.visit};
    if (model.module().has_hook(point.hook) && model.visits(point.hook) > point.visit)
      parts.push_back({recovery, point});
  };
  add(&HeadInputRecovery::query, "hook_q");
  add(&HeadInputRecovery::key, "hook_k");
  add(&HeadInputRecovery::value, "hook_v");
  if (!site.pattern.empty()) parts.push_back({&HeadInputRecovery::pattern, site.pattern});
  return parts;
}

}  // namespace

// One batch's corrupted run, made again for each patch. With stages it begins at the patched layer.
class PairPatcher::Replay {
 public:
  Replay(const PairPatcher& patcher, PairRows rows, std::vector<double>& gains, Work& work)
      : batch(rows),
        patcher_(patcher),
        model_(patcher.model_),
        judge_(patcher.metric_, batch, [this] { return question_logits(model_, batch, batch.clean); }),
        gain_(gains.begin()),
        work_(work) {
    if (patcher.stages_) base_ = staged_.emplace(*patcher.stages_, batch).run(staged_->corrupted_input());
    unpatched_ = judge_.total(logits_after(base_));  // which makes any clean logits, before there is a patch
  }

  // `mask` broadcasts against z, [row, position, head, feature].
  void patch_z(Index layer, const Tensor& mask, const Tensor& z) {
    const Hook patch = edit_z(model_, layer, [&](const Tensor& own) { return where(mask, z, own); });
    record(logits_after(pass_before([&](const PlacedStage& each) { return each.site == layer; })));
  }

  void patch_heads(Index layer, const Tensor& z) {
    for (Index head = 0; head < z.size(2); ++head) patch_z(layer, axis_mask(z, 2, {head}), z);
  }

  void patch_stream(Index block, Index column, const Tensor& stream) {
    const Tensor mask = at_column(column);
    const Hook patch = model_.edit(model_.structure().block_inputs[block],
                                   [&](const Tensor& own) { return where(mask, stream, own); });
    StagedPass pass = pass_before([&](const PlacedStage& each) { return each.block >= block; });
    if (staged_) {
      const Tensor packed = staged_->packing().pack(cast(mask, stream.dtype()));
      if (sum(packed).item() == 0) return record({});  // the two runs are alike there
      pass.streams.back() = where(packed > 0, staged_->packing().pack(stream), pass.streams.back());
    }
    record(logits_after(std::move(pass)));
  }

  // i32 [row, position, 1]
  Tensor at_column(Index column) const {
    std::vector<std::int32_t> positions;
    for (const PromptPair* pair : batch.rows)
      positions.push_back(static_cast<std::int32_t>(column + std::ssize(pair->clean) -
                                                    std::ssize(patcher_.longest_prompt())));
    return equal(reshape(arange(batch.length()), {1, -1, 1}),
                 tensor({std::ssize(positions), 1, 1}, positions));
  }

  const PairBatch batch;

 private:
  StagedPass pass_before(const std::function<bool(const PlacedStage&)>& is_patched) const {
    if (!staged_) return {};
    const std::vector<PlacedStage>& stages = patcher_.stages_->stages;
    return base_.before(std::ranges::find_if(stages, is_patched) - stages.begin());
  }

  Tensor logits_after(StagedPass pass) const {
    return staged_ ? staged_->logits(staged_->finish(std::move(pass)).streams.back())
                   : question_logits(model_, batch, batch.corrupted);
  }

  void record(const Tensor& logits) {
    *gain_++ += logits.defined() ? judge_.total(logits) - unpatched_ : 0;
    work_.advance(std::ssize(batch.rows));
  }

  const PairPatcher& patcher_;
  const ModelView& model_;
  BatchJudge judge_;
  std::optional<StagedBatch> staged_;
  StagedPass base_;
  double unpatched_ = 0;
  std::vector<double>::iterator gain_;
  Work& work_;
};

PairPatcher::PairPatcher(const ModelView& model, const PromptPairs& pairs, const PairMetric& metric,
                         const PairValues& values)
    : model_(model),
      metric_(metric),
      rows_(rows_of(model, pairs)),
      gap_(values.clean - values.corrupted),
      stages_(stages_for_patching(model, rows_)) {}

const std::vector<Token>& PairPatcher::longest_prompt() const {
  return (*std::ranges::max_element(rows_, {}, [](const PromptPair* pair) { return pair->clean.size(); }))
      ->clean;
}

std::vector<double> PairPatcher::recoveries(const std::string& name, Index count,
                                            const std::function<void(Replay&)>& patch) const {
  std::vector<double> gains(count);
  if (count == 0) return gains;
  Work work(name, count * std::ssize(rows_));
  for (const PairRows some : pair_batches(model_, rows_, stages_ && stages_->causal)) {
    const Inspecting inspecting(model_);
    Replay replay(*this, some, gains, work);
    patch(replay);
  }
  for (double& gain : gains) gain /= gap_ * static_cast<double>(rows_.size());
  return gains;
}

std::vector<HeadValue> PairPatcher::heads() const {
  const std::vector<Head> heads = heads_with(model_, &AttentionSite::z);
  const std::vector<double> values = recoveries("patching each head", std::ssize(heads), [&](Replay& replay) {
    for (const Index layer : layers_with(model_, &AttentionSite::z))
      replay.patch_heads(layer, run_to_z(model_, replay.batch.clean, layer));
  });
  std::vector<HeadValue> result;
  for (std::size_t i = 0; i < heads.size(); ++i) result.push_back({heads[i], values[i]});
  return result;
}

// The head's z is patched, and not its keys or values, which other heads may share.
std::vector<HeadInputRecovery> PairPatcher::head_inputs() const {
  const std::vector<Index> layers = layers_with(model_, &AttentionSite::z);
  Index count = 0;
  for (const Index layer : layers) count += std::ssize(parts_of(model_, layer)) * model_.sites()[layer].heads;
  const std::vector<double> values = recoveries("patching each head's inputs", count, [&](Replay& replay) {
    const auto z_with_clean = [&](Index layer, const Point& point) {
      const Tensor clean = run_until(model_, replay.batch.clean, point);
      const Hook patch = model_.edit(point, [&](const Tensor& /*own*/) { return Tensor(clean); });
      return run_to_z(model_, replay.batch.corrupted, layer);
    };
    for (const Index layer : layers) {
      for (const HeadPart& part : parts_of(model_, layer))
        replay.patch_heads(layer, z_with_clean(layer, part.point));
    }
  });

  std::vector<HeadInputRecovery> result;
  auto value = values.begin();
  for (const Index layer : layers) {
    const std::size_t first = result.size();
    for (Index head = 0; head < model_.sites()[layer].heads; ++head) result.push_back({{layer, head}});
    for (const HeadPart& part : parts_of(model_, layer)) {
      for (HeadInputRecovery& head : std::span(result).subspan(first)) head.*part.recovery = *value++;
    }
  }
  return result;
}

std::vector<double> PairPatcher::head_positions(Head head) const {
  const Index length = std::ssize(longest_prompt());
  return recoveries("patching each position", length, [&](Replay& replay) {
    const Tensor z = run_to_z(model_, replay.batch.clean, head.layer);
    for (Index column = 0; column < length; ++column)
      replay.patch_z(head.layer, unsqueeze(replay.at_column(column), 3) * axis_mask(z, 2, {head.head}), z);
  });
}

std::vector<std::vector<double>> PairPatcher::block_positions() const {
  const std::vector<Point>& inputs = model_.structure().block_inputs;
  const Index length = std::ssize(longest_prompt());
  const std::vector<double> values =
      recoveries("patching each layer's positions", std::ssize(inputs) * length, [&](Replay& replay) {
        for (Index block = 0; block < std::ssize(inputs); ++block) {
          const Tensor stream = run_until(model_, replay.batch.clean, inputs[block]);
          for (Index column = 0; column < length; ++column) replay.patch_stream(block, column, stream);
        }
      });
  std::vector<std::vector<double>> result;
  for (auto first = values.begin(); first != values.end(); first += length)
    result.emplace_back(first, first + length);
  return result;
}

std::vector<PathRecovery> PairPatcher::paths(const std::vector<Head>& receivers) const {
  std::vector<PathRecovery> paths;
  for (const Head receiver : receivers) {
    for (const Head sender : all_heads(model_)) {
      if (!has_paths(model_, sender, receiver)) continue;
      for (const HeadInput input : head_inputs_in_order) paths.push_back({sender, receiver, input});
    }
  }
  const std::vector<double> values = recoveries("patching each path", std::ssize(paths), [&](Replay& replay) {
    const Batch& corrupted = replay.batch.corrupted;
    std::map<Index, Tensor> sent;     // by layer: the clean z less the corrupted one
    std::map<Index, Tensor> streams;  // and the corrupted stream before it
    for (const PathRecovery& path : paths) {
      const auto [from, to] = std::pair(path.from.layer, path.to.layer);
      if (!sent.contains(from))
        sent[from] = run_to_z(model_, replay.batch.clean, from) - run_to_z(model_, corrupted, from);
      if (!streams.contains(to)) streams[to] = run_until(model_, corrupted, model_.sites()[to].residual);
      const Tensor z =
          run_with_changed_input(model_, corrupted, to, streams[to],
                                 head_output(model_, path.from, sent[from]), path.input, &AttentionSite::z);
      replay.patch_z(to, axis_mask(z, 2, {path.to.head}), z);
    }
  });
  for (std::size_t i = 0; i < paths.size(); ++i) paths[i].recovery = values[i];
  return paths;
}

}  // namespace headlight::detail
