#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/detail/structure.h>

#include <fmt/format.h>

namespace headlight::detail {
namespace {

Shape z_order(const ModelView& model, const Point& z) {
  const HookAxes axes = model.module().hook_point(z.hook).axes();
  return {0, axes.position, axes.head, 1 + 2 + 3 - axes.position - axes.head};
}

Shape pattern_order(const ModelView& model, const Point& pattern) {
  const HookAxes axes = model.module().hook_point(pattern.hook).axes();
  return {0, axes.head, axes.position, axes.key};
}

// Puts the axes in `order`, and refuses a value that does not have the site's heads at `head_axis` of those.
Editor reordering(const Point& point, Index heads, const Shape& order, int head_axis) {
  return [name = point.name(), heads, order, head_axis](const Tensor& value) {
    if (value.rank() != 4 || value.size(static_cast<int>(order[head_axis])) != heads) {
      throw InputError(fmt::format("{} must have four axes and {} heads on axis {}, but it is {}", name,
                                   heads, order[head_axis], to_string(value.shape())));
    }
    return permute(value, order);
  };
}

// Linear and sigmoid attention have weights of any size. Scores and heat maps need shares of a query's
// attention, so each row is divided by this, [batch, head, query]. What a learned sink takes is left out.
Tensor row_divisors(const Tensor& sizes, bool has_sink) {
  constexpr double rounding = 0.001;
  const Tensor totals = sum(sizes, 3);
  const Tensor excess = has_sink ? totals - 1 : abs(totals - 1);
  return where(excess > rounding, where(totals > 0, totals, 1.0), 1.0);
}

std::vector<Weights> weights_of(const Tensor& pattern, const Tensor& divisors) {
  constexpr double least_negative = 0.01;  // of a head's absolute weight
  const auto negative = sum(relu(-pattern), {0, 2, 3}).to_vector<double>();
  const auto absolute = sum(abs(pattern), {0, 2, 3}).to_vector<double>();
  const auto rescaled = sum(abs(divisors - 1), {0, 2}).to_vector<double>();
  std::vector<Weights> weights(negative.size(), Weights::shares);
  for (std::size_t head = 0; head < weights.size(); ++head) {
    if (rescaled[head] > 0) weights[head] = Weights::unnormalized;
    if (negative[head] > least_negative * absolute[head]) weights[head] = Weights::negative;
  }
  return weights;
}

Shape inverse_order(const Shape& order) {
  Shape inverse = order;
  for (int axis = 0; axis < order.rank(); ++axis) inverse[static_cast<int>(order[axis])] = axis;
  return inverse;
}

Hook edit_in_order(const ModelView& model, const Point& point, Index heads, const Shape& order, int head_axis,
                   Editor editor) {
  return model.edit(point, [standard = reordering(point, heads, order, head_axis),
                            back = inverse_order(order), editor = std::move(editor)](const Tensor& value) {
    return permute(editor(standard(value)), back);
  });
}

Point z_of(const ModelView& model, Index layer) {
  Point z = model.sites()[layer].z;
  if (z.empty()) {
    throw InputError(fmt::format(
        "layer {} has no hook point for its heads' outputs, so they cannot be changed; give it a hook_z",
        layer));
  }
  return z;
}

}  // namespace

const AttentionSite& site_of(const ModelView& model, Head head) {
  const std::vector<AttentionSite>& sites = model.sites();
  if (head.layer < 0 || head.layer >= std::ssize(sites) || head.head < 0 ||
      head.head >= sites[head.layer].heads)
    throw_unknown_head(model, to_string(head));
  return sites[head.layer];
}

void throw_unknown_head(const ModelView& model, const std::string& name) {
  const std::vector<Head> heads = all_heads(model);
  if (heads.empty())
    throw InputError(fmt::format("there is no head {}: no layer has a hook_pattern or a hook_z", name));
  constexpr std::size_t most_listed = 32;
  std::string valid = to_string(heads);
  if (heads.size() > most_listed) {
    valid = fmt::format("{} to {}", to_string(heads.front()), to_string(heads.back()));
    const Head last = heads.back();
    if (std::ssize(heads) == (last.layer + 1) * (last.head + 1))
      valid += fmt::format(" (layers 0-{}, heads 0-{})", last.layer, last.head);
  }
  throw InputError(fmt::format("there is no head {}; the heads, as LAYER.HEAD, are {}", name, valid));
}

std::vector<Index> layers_with(const ModelView& model, Point AttentionSite::*part) {
  std::vector<Index> layers;
  for (Index layer = 0; layer < std::ssize(model.sites()); ++layer) {
    if (!(model.sites()[layer].*part).empty()) layers.push_back(layer);
  }
  return layers;
}

std::vector<Head> heads_with(const ModelView& model, Point AttentionSite::*part) {
  std::vector<Head> heads = all_heads(model);
  std::erase_if(heads, [&](Head head) { return (model.sites()[head.layer].*part).empty(); });
  return heads;
}

Hook observe_pattern(const ModelView& model, Index layer, Observer observer) {
  return observe_weights(model, layer, [observer = std::move(observer)](const Tensor& shares, const auto&) {
    observer(shares);
  });
}

Hook observe_weights(const ModelView& model, Index layer,
                     std::function<void(const Tensor&, const std::vector<Weights>&)> observer) {
  const AttentionSite site = model.sites()[layer];
  const HookPoint& point = model.module().hook_point(site.pattern.hook);
  const Editor standard = reordering(site.pattern, site.heads, pattern_order(model, site.pattern), 1);
  return model.observe(site.pattern,
                       [standard, &point, is_stock = model.structure().stock_attention, has_sink = site.sink,
                        observer = std::move(observer)](const Tensor& value) {
                         const Tensor pattern = standard(value);
                         if (is_stock && !point.intercepted()) return observer(pattern, {});
                         const Tensor divisors = row_divisors(abs(pattern), has_sink);
                         const std::vector<Weights> weights = weights_of(pattern, divisors);
                         observer(abs(pattern) / unsqueeze(divisors, 3), weights);
                       });
}

Hook observe_z(const ModelView& model, Index layer, Observer observer) {
  const Point z = z_of(model, layer);
  const Editor standard = reordering(z, model.sites()[layer].heads, z_order(model, z), 2);
  return model.observe(
      z, [standard, observer = std::move(observer)](const Tensor& value) { observer(standard(value)); });
}

Hook edit_z(const ModelView& model, Index layer, Editor editor) {
  const Point z = z_of(model, layer);
  return edit_in_order(model, z, model.sites()[layer].heads, z_order(model, z), 2, std::move(editor));
}

Tensor run_to_z(const ModelView& model, const Batch& batch, Index layer) {
  const Point z = z_of(model, layer);
  return reordering(z, model.sites()[layer].heads, z_order(model, z), 2)(run_until(model, batch, z));
}

Hook edit_pattern(const ModelView& model, Index layer, Editor editor) {
  const AttentionSite& site = model.sites()[layer];
  return edit_in_order(model, site.pattern, site.heads, pattern_order(model, site.pattern), 1,
                       std::move(editor));
}

Tensor axis_mask(const Tensor& like, int axis, const std::vector<Index>& chosen) {
  Shape shape;
  for (int i = 0; i < like.rank(); ++i) shape.push_back(i == axis ? like.size(axis) : 1);
  std::vector<std::int32_t> mask(like.size(axis));
  for (const Index index : chosen) {
    if (index < 0 || index >= like.size(axis)) {
      throw InputError(fmt::format("index {} is outside axis {} of an activation of shape {}", index, axis,
                                   to_string(like.shape())));
    }
    mask[index] = 1;
  }
  return tensor(shape, mask);
}

}  // namespace headlight::detail
