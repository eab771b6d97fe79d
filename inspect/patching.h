// Puts a clean run's activations into a corrupted run, to see which of them carry the answer.
#pragma once

#include <headlight/data/task.h>
#include <headlight/inspect/head.h>

#include <map>
#include <optional>

namespace headlight {

// A hook's value, or the part of it that belongs to one head or position (the query, in a pattern).
struct Site {
  std::string hook;
  std::optional<Index> head;
  std::optional<Index> position;
  std::optional<Index> visit{};  // of a hook that a pass reaches more than once; unset for all
};

enum class HeadInput { query, key, value };
std::string to_string(HeadInput input);

// Its results are recoveries: the share of the gap between the two runs' losses that a patch closes. 0 is the
// corrupted run's loss, and 1 the clean run's.
class Patcher {
 public:
  // The corrupted tokens have the clean ones' shape. Both runs are judged on the clean targets.
  Patcher(const ModelView& model, const Batch& clean, Tensor corrupted);
  Patcher(ModelView model, Batch clean, Batch corrupted);  // with padding and extras of its own

  double clean_loss() const { return clean_loss_; }
  double corrupted_loss() const { return corrupted_loss_; }
  bool has_gap() const;  // without one, asking for a recovery throws

  // While the hooks live, these sites take their clean values.
  std::vector<Hook> patch(const std::vector<Site>& sites);
  double recovery(const std::vector<Site>& sites);

  // Path patching: the sender's clean output reaches only this input of the receiver, straight along the
  // residual stream. Throws unless has_paths() holds.
  double path_recovery(Head sender, Head receiver, HeadInput input);

 private:
  double recovery_now();

  ModelView model_;
  Batch clean_;
  Batch corrupted_;
  double clean_loss_ = 0;
  double corrupted_loss_ = 0;
  std::map<std::string, Tensor> clean_values_;  // of the hooks' visits that have been needed
  std::map<std::string, Tensor> corrupted_values_;
};

// Whether a direct path can be followed: both heads are in a MultiHeadAttention, the sender's layer comes
// first, and the blocks only add to the residual stream, which post-norm ones do not.
bool has_paths(const ModelView& model, Head sender, Head receiver);

}  // namespace headlight
