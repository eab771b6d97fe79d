// What the analyses share.
#pragma once

#include <headlight/autograd/tape.h>
#include <headlight/data/task.h>
#include <headlight/inspect/head.h>

#include <array>

namespace headlight::detail {

constexpr double role_threshold = 0.4;  // the score that earns a label

// An induction head matches a query's token with the token before a key. Shift heads bring the one and
// current heads often the other; duplicate heads bring the place where the query's token stood.
constexpr std::array<const char*, 3> feeder_roles = {"shift", "duplicate", "current"};

// An analysis runs without dropout, and records nothing on a training step's tape.
struct Inspecting {
  explicit Inspecting(Module& model) : evaluating(model) {}
  EvalScope evaluating;
  NoTape no_tape;
};

std::string block_hook(Index layer, std::string_view name);      // "blocks.L.hook_NAME"
std::string attention_hook(Index layer, std::string_view name);  // "blocks.L.attn.hook_NAME"
std::vector<Index> layers_with(const Transformer& model, std::string_view attention_hook_name);
bool has_heads(const Transformer& model, Index layer);

[[noreturn]] void throw_unknown_head(const Transformer& model, const std::string& name);
void check_head(const Transformer& model, Head head);
void check_token(const TransformerConfig& config, Token token);
void check_patterns(const Tensor& patterns, const Tensor& tokens, Index heads);

bool is_large(const TransformerConfig& config);  // too large for the costly analyses to run unasked
bool has_additive_residual(const Transformer& model);

// i32, 1 at the chosen indices of `axis`; it broadcasts against `like`.
Tensor axis_mask(const Tensor& like, int axis, const std::vector<Index>& chosen);

Tensor single_row(const std::vector<Token>& tokens);  // [1, position]

// Runs the tokens, and returns one hook's value.
Tensor record_hook(Transformer& model, const Tensor& tokens, const std::string& hook);

// The positions of a batch that have a target.
struct TargetRows {
  explicit TargetRows(const Tensor& batch_targets);
  Tensor pick(const Tensor& residual) const;  // [batch, position, d_model] -> [1, row, d_model]

  std::vector<std::int32_t> rows;  // into the flattened [batch * position]
  Tensor targets;                  // [1, row]
};

// Calls visit(begin, end) on as many rows at a time as keep their logits small.
void in_logit_chunks(const Transformer& model, Index rows, const std::function<void(Index, Index)>& visit);

}  // namespace headlight::detail
