#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/paths.h>
#include <headlight/inspect/evaluate.h>
#include <headlight/inspect/patching.h>

#include <fmt/format.h>

#include <cmath>

namespace headlight {
namespace {

// The part of `value` that the site names, from `clean`, and the rest as it is.
Tensor patched(const Tensor& value, const Tensor& clean, const Site& site, HookAxes axes) {
  // A point that was added without axes has a stream's, even if it holds [batch, position, head, feature].
  if (axes.head < 0 && value.rank() == 4 && axes.position == 1) axes = HookAxes::per_head();
  Tensor mask = ones({}, DType::i32);
  if (site.head) {
    if (axes.head < 0) throw InputError(fmt::format("{} is not divided into heads", site.hook));
    mask = mask * detail::axis_mask(value, axes.head, {*site.head});
  }
  if (site.position) {
    if (axes.position < 0) throw InputError(fmt::format("{} is not divided into positions", site.hook));
    mask = mask * detail::axis_mask(value, axes.position, {*site.position});
  }
  return where(mask, clean, value);
}

Tensor recorded(std::map<std::string, Tensor>& cache, const ModelView& model, const Batch& batch,
                const ModelView::Point& point) {
  if (!cache.contains(point.name())) cache.emplace(point.name(), detail::record_hook(model, batch, point));
  return cache.at(point.name());
}

std::vector<ModelView::Point> visits_of(const ModelView& model, const Site& site) {
  std::vector<ModelView::Point> points = {{site.hook, site.visit.value_or(0)}};
  for (Index visit = 1; !site.visit && visit < model.visits(site.hook); ++visit)
    points.push_back({site.hook, visit});
  return points;
}

Batch with_tokens(Batch batch, Tensor tokens) {
  batch.tokens = std::move(tokens);
  return batch;
}

}  // namespace

std::string to_string(HeadInput input) {
  return input == HeadInput::query ? "query" : input == HeadInput::key ? "key" : "value";
}

bool has_paths(const ModelView& model, Head sender, Head receiver) {
  const ModelView::AttentionSite from = detail::site_of(model, sender);
  const ModelView::AttentionSite to = detail::site_of(model, receiver);
  const auto is_standard = [](const auto& site) {
    return site.attention != nullptr && !site.z.empty() && !site.cross;
  };
  return from.order < to.order && model.structure().additive && is_standard(from) && is_standard(to) &&
         !to.residual.empty();
}

Patcher::Patcher(const ModelView& model, const Batch& clean, Tensor corrupted)
    : Patcher(model, clean, with_tokens(clean, std::move(corrupted))) {}

Patcher::Patcher(ModelView model, Batch clean, Batch corrupted)
    : model_(std::move(model)), clean_(std::move(clean)), corrupted_(std::move(corrupted)) {
  corrupted_.targets = clean_.targets;
  corrupted_.answers = clean_.answers;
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
  std::vector<std::pair<ModelView::Point, Editor>> patches;
  for (const Site& site : sites) {
    const HookAxes axes = model_.module().hook_point(site.hook).axes();
    for (const ModelView::Point& point : visits_of(model_, site)) {
      const Tensor clean = recorded(clean_values_, model_, clean_, point);
      patches.emplace_back(point, [=](const Tensor& value) { return patched(value, clean, site, axes); });
    }
  }
  std::vector<Hook> hooks;
  hooks.reserve(patches.size());
  for (const auto& [point, editor] : patches) hooks.push_back(model_.edit(point, editor));
  return hooks;
}

double Patcher::recovery(const std::vector<Site>& sites) {
  const detail::Inspecting inspecting(model_);
  const std::vector<Hook> hooks = patch(sites);
  return recovery_now();
}

double Patcher::path_recovery(Head sender, Head receiver, HeadInput input) {
  if (!has_paths(model_, sender, receiver)) {
    throw InputError(fmt::format(
        "there is no direct path from {} to {}: it needs standard attention in an "
        "earlier and a later layer, and blocks that only add to the stream, as post-norm ones do not",
        to_string(sender), to_string(receiver)));
  }
  const detail::Inspecting inspecting(model_);
  const auto corrupted = [&](const ModelView::Point& point) {
    return recorded(corrupted_values_, model_, corrupted_, point);
  };
  const ModelView::Point sent = model_.sites()[sender.layer].z;
  const Tensor change =
      detail::head_output(model_, sender, recorded(clean_values_, model_, clean_, sent) - corrupted(sent));

  // The receiver's z is patched, and not its keys, which other heads may share.
  const Tensor residual = corrupted(model_.sites()[receiver.layer].residual);
  const Tensor z = detail::run_with_changed_input(model_, corrupted_, receiver.layer, residual, change, input,
                                                  &ModelView::AttentionSite::z);
  const Hook hook = detail::edit_z(model_, receiver.layer, [&](const Tensor& value) {
    return where(detail::axis_mask(value, 2, {receiver.head}), z, value);
  });
  return recovery_now();
}

double Patcher::recovery_now() {
  if (!has_gap())
    throw InputError("the clean and the corrupted input have the same loss: nothing to recover");
  return (corrupted_loss_ - evaluate(model_, {corrupted_}).loss) / (corrupted_loss_ - clean_loss_);
}

}  // namespace headlight
