#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/paths.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/evaluate.h>
#include <headlight/inspect/patching.h>
#include <headlight/nn/attention.h>

#include <fmt/format.h>

#include <cmath>

namespace headlight {
namespace {

using detail::attention_hook;

// The part of `value` that the site names, from `clean`, and the rest as it is.
Tensor patched(const Tensor& value, const Tensor& clean, const Site& site) {
  const bool is_pattern = site.hook.ends_with("hook_pattern") || site.hook.ends_with("hook_attn_scores");
  Tensor mask = ones({}, DType::i32);
  if (site.head) {
    if (value.rank() != 4) throw InputError(fmt::format("{} is not divided into heads", site.hook));
    mask = mask * detail::axis_mask(value, is_pattern ? 1 : 2, {*site.head});
  }
  if (site.position) mask = mask * detail::axis_mask(value, is_pattern ? 2 : 1, {*site.position});
  return where(mask, clean, value);
}

const Tensor& recorded(std::map<std::string, Tensor>& cache, Transformer& model, const Tensor& tokens,
                       const std::string& hook) {
  if (!cache.contains(hook)) cache.emplace(hook, detail::record_hook(model, tokens, hook));
  return cache.at(hook);
}

Tensor run_block(const Transformer& model, Index layer, const Tensor& residual, const std::string& hook) {
  Tensor value;
  const Hook watching = model.observe(hook, [&](const Tensor& seen) { value = seen; });
  model.block(layer)(residual);
  return value;
}

}  // namespace

Tensor detail::head_output(const Transformer& model, Head head, const Tensor& z) {
  return matmul(select(z, 2, head.head), model.attention(head.layer)->w_o(head.head));
}

Tensor detail::run_with_changed_input(const Transformer& model, Index layer, const Tensor& residual,
                                      const Tensor& change, HeadInput input, std::string_view output) {
  const std::string hook = attention_hook(layer, to_string(input).substr(0, 1));  // hook_q, hook_k or hook_v
  const Tensor changed = run_block(model, layer, residual + change, hook);
  const Hook replacing = model.edit(hook, [&](const Tensor&) { return Tensor(changed); });
  return run_block(model, layer, residual, attention_hook(layer, output));
}

std::string to_string(HeadInput input) {
  return input == HeadInput::query ? "query" : input == HeadInput::key ? "key" : "value";
}

bool has_paths(const Transformer& model, Head sender, Head receiver) {
  detail::check_head(model, sender);
  detail::check_head(model, receiver);
  return sender.layer < receiver.layer && detail::has_additive_residual(model) &&
         model.attention(sender.layer) != nullptr && model.attention(receiver.layer) != nullptr &&
         model.has_hook(detail::block_hook(receiver.layer, "resid_pre"));
}

Patcher::Patcher(Transformer& model, Batch clean, Tensor corrupted)
    : model_(model), clean_(std::move(clean)), corrupted_{std::move(corrupted), clean_.targets} {
  if (corrupted_.tokens.shape() != clean_.tokens.shape()) {
    throw InputError(
        fmt::format("patching needs inputs of one length, but the clean one has the shape {} and the "
                    "corrupted one {}",
                    to_string(clean_.tokens.shape()), to_string(corrupted_.tokens.shape())));
  }
  clean_loss_ = evaluate(model_, {clean_}).loss;
  corrupted_loss_ = evaluate(model_, {corrupted_}).loss;
}

bool Patcher::has_gap() const { return std::abs(corrupted_loss_ - clean_loss_) > 1e-4; }

std::vector<Hook> Patcher::patch(const std::vector<Site>& sites) {
  // Record first, so that no patch is in place while a clean value is being made.
  for (const Site& site : sites) recorded(clean_values_, model_, clean_.tokens, site.hook);
  std::vector<Hook> hooks;
  hooks.reserve(sites.size());
  for (const Site& site : sites) {
    hooks.push_back(model_.edit(site.hook, [site, clean = clean_values_.at(site.hook)](const Tensor& value) {
      return patched(value, clean, site);
    }));
  }
  return hooks;
}

double Patcher::recovery(const std::vector<Site>& sites) {
  const std::vector<Hook> hooks = patch(sites);
  return recovery_now();
}

double Patcher::path_recovery(Head sender, Head receiver, HeadInput input) {
  if (!has_paths(model_, sender, receiver)) {
    throw InputError(
        fmt::format("there is no direct path from {} to {}: it needs standard attention in an "
                    "earlier and a later layer, and blocks that are not post-norm",
                    to_string(sender), to_string(receiver)));
  }
  const detail::Inspecting inspecting(model_);
  const auto corrupted = [&](const std::string& hook) {
    return recorded(corrupted_values_, model_, corrupted_.tokens, hook);
  };
  const std::string sent = attention_hook(sender.layer, "z");
  const Tensor change = detail::head_output(
      model_, sender, recorded(clean_values_, model_, clean_.tokens, sent) - corrupted(sent));

  // The receiver's z is patched, and not its keys, which other heads may share.
  const Tensor z = detail::run_with_changed_input(
      model_, receiver.layer, corrupted(detail::block_hook(receiver.layer, "resid_pre")), change, input, "z");
  const Site site{attention_hook(receiver.layer, "z"), receiver.head};
  const Hook hook = model_.edit(site.hook, [&](const Tensor& value) { return patched(value, z, site); });
  return recovery_now();
}

double Patcher::recovery_now() {
  if (!has_gap())
    throw InputError("the clean and the corrupted input have the same loss: nothing to recover");
  return (corrupted_loss_ - evaluate(model_, {corrupted_}).loss) / (corrupted_loss_ - clean_loss_);
}

}  // namespace headlight
