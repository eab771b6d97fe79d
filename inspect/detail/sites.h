// The attention sites' values, with their axes in the standard order whatever a hook point declares.
#pragma once

#include <headlight/inspect/detail/structure.h>
#include <headlight/inspect/head.h>

namespace headlight::detail {

const AttentionSite& site_of(const ModelView& model, Head head);  // or an InputError that lists the heads
[[noreturn]] void throw_unknown_head(const ModelView& model, const std::string& name);

std::vector<Index> layers_with(const ModelView& model, Point AttentionSite::*part);
std::vector<Head> heads_with(const ModelView& model, Point AttentionSite::*part);

// What a head's own pattern holds.
enum class Weights { shares, unnormalized, negative };

// These give each key's share of a query's absolute weight, as [batch, head, query, key]. The second also
// tells what each head's weights were; it tells nothing for a plain softmax.
Hook observe_pattern(const ModelView& model, Index layer, Observer observer);
Hook observe_weights(const ModelView& model, Index layer,
                     std::function<void(const Tensor& shares, const std::vector<Weights>& weights)> observer);

Hook observe_z(const ModelView& model, Index layer, Observer observer);  // [batch, position, head, feature]
Hook edit_z(const ModelView& model, Index layer, Editor editor);
Tensor run_to_z(const ModelView& model, const Batch& batch, Index layer);  // as run_until()
Hook edit_pattern(const ModelView& model, Index layer, Editor editor);     // gets the raw weights

// i32, 1 at the chosen indices of `axis`; it broadcasts against `like`.
Tensor axis_mask(const Tensor& like, int axis, const std::vector<Index>& chosen);

}  // namespace headlight::detail
