// Runs a model for what its hooks see, or for its logits at the targets, in as little memory as it allows.
#pragma once

#include <headlight/inspect/view.h>

#include <span>

namespace headlight::detail {

void run_for_hooks(const ModelView& model, const Batch& batch);  // makes no logits if it can help it
Tensor record_hook(const ModelView& model, const Batch& batch, const ModelView::Point& point);

// The value at `point`, on the tape if one is recording. The rest of the pass is left out. `pass` stands in
// for a run of the whole model on the batch.
Tensor run_until(const ModelView& model, const Batch& batch, const ModelView::Point& point);
Tensor run_until(const ModelView& model, const std::function<void()>& pass, const ModelView::Point& point);

bool is_watched(const Module* module);  // whether any hook is attached within it

// Whether the logits can be made from residual_of() in pieces. A hook in the readout must see all of them.
bool runs_in_halves(const ModelView& model);
Tensor residual_of(const ModelView& model, const Batch& batch);
Tensor read_out(const ModelView& model, const Tensor& residual);
Tensor read_out_tokens(const ModelView& model, const Tensor& tokens);  // [token, d_model] -> [token, vocab]

// The positions of a batch that have a target.
struct TargetRows {
  explicit TargetRows(const Tensor& batch_targets);
  Index count() const { return std::ssize(rows); }
  Tensor pick(const Tensor& values, Index begin, Index end) const;  // [batch, position, n] -> [1, row, n]

  std::vector<std::int32_t> rows;  // into the flattened [batch * position]
  Tensor targets;                  // [1, row]
};

// Calls visit(begin, end) on as many positions at a time as keep their logits small.
void in_logit_chunks(const ModelView& model, Index positions, const std::function<void(Index, Index)>& visit);

struct TargetLogits {
  std::span<const std::int32_t> places;  // in the flattened [batch * position]
  Tensor logits;                         // [1, place, vocab]
  Tensor targets;                        // [1, place]
};
using LogitVisitor = std::function<void(const TargetLogits&)>;

void visit_target_logits(const ModelView& model, const Batch& batch, const LogitVisitor& visit);
void visit_target_logits(const ModelView& model, const Batch& batch, const Tensor& residual,
                         const LogitVisitor& visit);

// Both are the flattened [batch * position], with ignored_target where accuracy counts nothing.
std::vector<Token> answers_of(const Batch& batch);
std::vector<Token> predicted_answers(const ModelView& model, const Batch& batch);

}  // namespace headlight::detail
