#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/stage_graph.h>
#include <headlight/inspect/detail/wording.h>
#include <headlight/nn/attention.h>
#include <headlight/nn/block.h>
#include <headlight/nn/feed_forward.h>

#include <fmt/format.h>

#include <algorithm>
#include <typeinfo>

namespace headlight::detail {
namespace {

// The longest row, and the same with other tokens from its middle on.
PromptPair trial_pair(PairRows rows, Index vocab) {
  const auto end_of = [](const PromptPair* pair) { return asked_positions(*pair).back() + 1; };
  PromptPair pair = **std::ranges::max_element(rows, {}, end_of);
  pair.corrupted = pair.clean;
  for (Index i = end_of(&pair) / 2; i < std::ssize(pair.clean); ++i)
    pair.corrupted[i] = static_cast<Token>((pair.clean[i] + 1) % vocab);
  pair.answer = {0};
  pair.targets.clear();
  return pair;
}

// One row's pass through the model itself.
struct TrialPass {
  TrialPass(const ModelView& model, const PairBatch& pairs, const Batch& batch,
            std::span<const StreamWriter> writers)
      : outputs(writers.size()), streams(1) {
    std::vector<Hook> hooks;
    const auto keep = [&](const Point& point, Tensor& kept) {
      hooks.push_back(model.observe(point, [&kept](const Tensor& value) { kept = select(value, 0, 0); }));
    };
    keep(model.structure().block_inputs.front(), streams.front());
    for (std::size_t i = 0; i < writers.size(); ++i) keep(writers[i].point, outputs[i]);
    logits = question_logits(model, pairs, batch);
    hooks.clear();
    for (const Tensor& output : outputs) streams.push_back(streams.back() + output);
  }

  std::vector<Tensor> outputs;
  std::vector<Tensor> streams;  // before each writer, and after the last
  Tensor logits;                // at the last position
};

std::vector<StreamWriter> block_writers(const ModelView& model) {
  std::vector<StreamWriter> writers = model.structure().writers;
  std::erase_if(writers, [](const StreamWriter& writer) { return writer.block < 0; });
  return writers;
}

class StageFinder {
 public:
  StageFinder(const ModelView& model, const PairBatch& trial, const std::vector<CircuitNode>& like)
      : model_(model),
        trial_(trial),
        like_(like),
        writers_(block_writers(model)),
        whole_row_({{0, trial.length()}}, trial.length()),
        clean_(model, trial, trial.clean, writers_),
        corrupted_(model, trial, trial.corrupted, writers_) {}

  StageGraph find() const {
    const Tensor& last = clean_.streams.back();
    if (!nearly_equal(last, last)) throw InputError(why::no_circuit(why::not_finite));
    StageGraph graph{model_, std::vector<PlacedStage>(writers_.size()), is_causal(), reads_out_tokens()};
    if (!graph.direct_readout && !logits_follow_stream())
      throw InputError(why::no_circuit(why::logits_read_more));
    // From the last, so that what a layer hands to later ones beside the stream is still the corrupted run's.
    for (Index index = std::ssize(writers_) - 1; index >= 0; --index) graph.stages[index] = choose(index);
    return graph;
  }

 private:
  bool is_causal() const {
    const PromptPair& pair = *trial_.rows.front();
    const Index alike = differing_positions(pair).begin;
    const auto start_of = [&](const TrialPass& pass) { return slice(pass.streams.back(), 0, 0, alike); };
    return std::ranges::all_of(model_.sites(),
                               [](const AttentionSite& site) { return site.causal || site.cross; }) &&
           nearly_equal(start_of(clean_), start_of(corrupted_));
  }

  bool reads_out_tokens() const {
    return model_.structure().reads_out &&
           nearly_equal(read_out_tokens(model_, slice(clean_.streams.back(), 0, -1, trial_.length())),
                        clean_.logits);
  }

  bool logits_follow_stream() const {
    const Hook given = model_.edit(model_.structure().block_outputs.back(), [&](const Tensor& /*own*/) {
      return unsqueeze(clean_.streams.back(), 0);
    });
    return nearly_equal(question_logits(model_, trial_, trial_.corrupted), clean_.logits);
  }

  Index first_in_block(Index index) const {
    return std::ranges::find(writers_, writers_[index].block, &StreamWriter::block) - writers_.begin();
  }

  bool is_attention(Index index) const { return writers_[index].component.ends_with(".attn"); }

  // "mlp3", and "mlp3@1" for a second one in that block.
  std::string name_of(Index index) const {
    const StreamWriter& writer = writers_[index];
    const auto earlier =
        std::ranges::count(std::span(writers_).first(index), writer.component, &StreamWriter::component);
    return Point{fmt::format("{}{}", is_attention(index) ? "attn" : "mlp", writer.block), earlier}.name();
  }

  // An earlier writer comes before a later one; with the same stream for both, they are parallel.
  PlacedStage choose(Index index) const {
    const Block* const block = stock_block(index);
    const bool is_parallel = block != nullptr && !block->has_hook("hook_resid_mid");
    for (Index sees = is_parallel ? first_in_block(index) : index; sees >= first_in_block(index); --sees) {
      for (PlacedStage& candidate : candidates(index, sees)) {
        if (has_wanted_nodes(candidate) && reproduces(candidate, index)) return std::move(candidate);
      }
    }
    throw InputError(why::no_circuit(why::reads_more(name_of(index))));
  }

  const Block* stock_block(Index index) const {
    const std::string_view owner = owner_of(writers_[index].point.hook);
    return owner.empty() ? nullptr
                         : dynamic_cast<Block*>(model_.module().find(owner.substr(0, owner.size() - 1)));
  }

  std::optional<Index> site_of_writer(Index index, const Point& entry) const {
    const Point& result = writers_[index].result;
    for (Index layer = 0; is_attention(index) && layer < std::ssize(model_.sites()); ++layer) {
      const AttentionSite& site = model_.sites()[layer];
      const bool is_its = result.empty() ? site.residual == entry : site.result == result;
      if (is_its && !site.z.empty() && !site.cross) return layer;
    }
    return std::nullopt;
  }

  // The finest and fastest first.
  std::vector<PlacedStage> candidates(Index index, Index sees) const {
    const StreamWriter& writer = writers_[index];
    HookedLayer hooked{model_, model_.structure().block_inputs.at(writer.block), {}, writer.point};
    for (Index earlier = first_in_block(index); earlier < index; ++earlier)
      hooked.silenced.push_back(writers_[earlier].point);

    std::vector<PlacedStage> found;
    const auto add = [&](std::unique_ptr<Stage> stage, std::optional<Index> site, bool direct) {
      found.push_back({std::move(stage), name_of(index), site, writer.block, sees, direct});
    };
    if (const std::optional<Index> layer = site_of_writer(index, hooked.entry)) {
      const AttentionSite& site = model_.sites()[*layer];
      // Hooks for one visit count the visits, and cannot follow a layer that is called out of turn.
      if (site.attention != nullptr && (model_.visits(site.z.hook) == 1 || !is_watched(site.attention)))
        add(direct_attention(*site.attention, site.norm), layer, true);
      add(hooked_heads(hooked, *layer, true), layer, false);
      add(hooked_heads(hooked, *layer, false), layer, false);
    }
    const Block* const block = stock_block(index);
    if (!is_attention(index) && block != nullptr && !is_watched(block->mlp) && !is_watched(block->ln2))
      add(direct_feed_forward(*block), std::nullopt, true);
    add(hooked_whole(hooked), std::nullopt, false);
    return found;
  }

  static std::unique_ptr<Stage> direct_feed_forward(const Block& block) {
    Layer& mlp = *block.mlp;
    Norm& norm = *block.ln2;
    if (typeid(mlp) == typeid(FeedForward))
      return whole_stage(
          [&mlp, &norm](const StageTokens& /*tokens*/, const Tensor& x) { return mlp(norm(x)); }, false);
    const auto on_rows = [&mlp, &norm](const StageTokens& tokens, const Tensor& x) {
      return tokens.packing.pack(mlp(norm(tokens.packing.unpack(x, tokens.background))));
    };
    return whole_stage(on_rows, true);
  }

  bool has_wanted_nodes(const PlacedStage& candidate) const {
    return like_.empty() ||
           std::ranges::count(like_, candidate.nodes().front().inputs, &CircuitNode::inputs) > 0;
  }

  // Given the clean stream alone it must give the clean output, as a sum of sources that do not hear each
  // other.
  bool reproduces(const PlacedStage& candidate, Index index) const try {
    const Stage& stage = *candidate.stage;
    const StageTokens tokens{trial_.corrupted, whole_row_, {}};
    const Tensor& wanted = clean_.outputs[index];
    const StageRun clean = stage.run(tokens, clean_.streams[candidate.sees]);
    if (!nearly_equal(clean.output, wanted)) return false;
    if (stage.readers() == 1) return true;

    const StageRun base = stage.run(tokens, corrupted_.streams[candidate.sees]);
    Tensor total = base.output;
    for (Index head = 0; head < stage.sources; ++head) {
      std::vector<Tensor> inputs(stage.readers());
      for (Index part = 0; part < stage.parts; ++part) inputs[part * stage.sources + head] = clean.input;
      total = total + stage.change(tokens, stage.rerun(tokens, base, inputs), base, head);
    }
    return nearly_equal(total, wanted);
  } catch (const InputError&) {
    return false;  // the layer lacks a hook point or a shape that this kind of stage needs
  }

  const ModelView& model_;
  const PairBatch& trial_;
  const std::vector<CircuitNode>& like_;
  std::vector<StreamWriter> writers_;
  Packing whole_row_;
  TrialPass clean_;
  TrialPass corrupted_;
};

}  // namespace

std::vector<CircuitNode> PlacedStage::nodes() const {
  if (!site) return {{name, {name}, sees + 1, std::nullopt}};
  std::vector<CircuitNode> heads;
  for (Index index = 0; index < stage->sources; ++index) {
    const Head head{*site, index};
    CircuitNode& node = heads.emplace_back(CircuitNode{to_string(head), {to_string(head)}, sees + 1, head});
    if (stage->parts == 3) node.inputs = {node.name + ".q", node.name + ".k", node.name + ".v"};
  }
  return heads;
}

std::string_view stream_obstacle(const ModelView& model) {
  const Structure& structure = model.structure();
  if (structure.block_inputs.empty() || structure.block_outputs.empty()) return why::no_writers;
  if (structure.itemized) return "";
  return model.config().layout == BlockLayout::post_norm ? why::post_norm : why::no_writers;
}

StageGraph find_stages(const ModelView& model, PairRows rows, const std::vector<CircuitNode>& like) {
  if (const std::string_view obstacle = stream_obstacle(model); !obstacle.empty())
    throw InputError(why::no_circuit(obstacle));
  const Inspecting inspecting(model);
  const PromptPair pair = trial_pair(rows, model.config().vocab);
  const PromptPair* const row = &pair;
  const PairBatch trial({&row, 1});
  return StageFinder(model, trial, like).find();
}

}  // namespace headlight::detail
