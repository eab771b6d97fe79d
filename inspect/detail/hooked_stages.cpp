// Stages for a user's layers, which are run within their model: hooks put in the stream, and take out the
// rest.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/detail/stage.h>

namespace headlight::detail {
namespace {

Editor replaced_by(const Tensor& value) {
  return [value](const Tensor& /*own*/) { return value; };
}

// While the hooks live, the layer reads this stream.
std::vector<Hook> enter(const HookedLayer& layer, const StageTokens& tokens, const Tensor& input) {
  std::vector<Hook> hooks;
  hooks.push_back(
      layer.model.edit(layer.entry, replaced_by(tokens.packing.unpack(input, tokens.background))));
  for (const Point& writer : layer.silenced)
    hooks.push_back(layer.model.edit(writer, [](const Tensor& x) { return zeros(x.shape(), x.dtype()); }));
  return hooks;
}

class HookedHeads : public Stage {
 public:
  HookedHeads(const HookedLayer& layer, Index site, bool split_inputs)
      : Stage(layer.model.sites()[site].heads, split_inputs ? 3 : 1), layer_(layer), site_(site) {
    const Point& z = layer.model.sites()[site].z;
    if (!split_inputs) return;
    for (const char* name : {"hook_q", "hook_k", "hook_v"})
      inlets_.push_back({std::string(owner_of(z.hook)) + name, z.visit});
  }

  StageRun run(const StageTokens& tokens, const Tensor& input) const override {
    StageRun run{.input = input};
    for (Index reader = 0; reader < readers(); ++reader)
      run.taps.push_back(Tape::recording() ? clone(input) : input);
    run.z = mix(tokens, run.taps);
    run.output = combine(tokens, run.z);
    return run;
  }

  StageRun rerun(const StageTokens& tokens, const StageRun& base,
                 std::span<const Tensor> inputs) const override {
    std::vector<Tensor> all;
    for (const Tensor& input : inputs) all.push_back(input.defined() ? input : base.input);
    return {.z = mix(tokens, all)};
  }

  Tensor change(const StageTokens& tokens, const StageRun& now, const StageRun& base,
                Index head) const override {
    return combine(tokens, where(axis_mask(now.z, 2, {head}), now.z, base.z)) - base.output;
  }

 private:
  // The queries, keys and values that this stream gives, or else the z.
  std::vector<Tensor> read(const StageTokens& tokens, const Tensor& input) const {
    std::vector<Hook> hooks = enter(layer_, tokens, input);
    std::vector<Tensor> values(inlets_.size());
    for (std::size_t part = 0; part < inlets_.size(); ++part)
      hooks.push_back(
          layer_.model.edit(inlets_[part], [&, part](const Tensor& value) { return values[part] = value; }));
    const Tensor z = run_to_z(layer_.model, tokens.batch, site_);
    return inlets_.empty() ? std::vector{z} : values;
  }

  // One run for each stream, from which its reader takes its own head.
  Tensor mix(const StageTokens& tokens, const std::vector<Tensor>& inputs) const {
    std::vector<Tensor> values;
    std::vector<std::vector<Tensor>> heads(parts);
    for (Index reader = 0; reader < readers(); ++reader) {
      if (reader == 0 || !inputs[reader].is(inputs[reader - 1])) values = read(tokens, inputs[reader]);
      heads[reader / sources].push_back(select(values[reader / sources], 2, reader % sources));
    }
    if (inlets_.empty()) return stack(heads.front(), 2);
    std::vector<Hook> hooks;
    for (Index part = 0; part < parts; ++part)
      hooks.push_back(layer_.model.edit(inlets_[part], replaced_by(stack(heads[part], 2))));
    return run_to_z(layer_.model, tokens.batch, site_);
  }

  Tensor combine(const StageTokens& tokens, const Tensor& z) const {
    const Hook replacing = edit_z(layer_.model, site_, replaced_by(z));
    return tokens.packing.pack(run_until(layer_.model, tokens.batch, layer_.exit));
  }

  HookedLayer layer_;
  Index site_;
  std::vector<Point> inlets_;
};

}  // namespace

std::unique_ptr<Stage> hooked_whole(const HookedLayer& layer) {
  const auto function = [layer](const StageTokens& tokens, const Tensor& input) {
    const std::vector<Hook> hooks = enter(layer, tokens, input);
    return tokens.packing.pack(run_until(layer.model, tokens.batch, layer.exit));
  };
  return whole_stage(function, true);
}

std::unique_ptr<Stage> hooked_heads(const HookedLayer& layer, Index site, bool split_inputs) {
  return std::make_unique<HookedHeads>(layer, site, split_inputs);
}

}  // namespace headlight::detail
