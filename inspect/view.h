// Any model, as the tools of inspect/ and report/ see it. A Transformer converts to one by itself, and any
// other module from tokens to logits needs only its vocabulary and context:
//
//   const ModelView view(model, {.vocab = 64, .context = 64});
//   write_report("report.html", view, analyze(view));
#pragma once

#include <headlight/data/task.h>
#include <headlight/nn/config.h>
#include <headlight/nn/module.h>

namespace headlight {

class MultiHeadAttention;
class Norm;
class Transformer;

namespace detail {
struct Structure;
}

// Cheap to copy, and it must not outlive the module. Threads that use tools on one module take turns.
class ModelView {
 public:
  // A hook point, at one of the times that a pass reaches it.
  struct Point {
    std::string hook;
    Index visit = 0;

    bool empty() const { return hook.empty(); }
    std::string name() const;  // the hook's, with "@1" for its second visit
    bool operator==(const Point&) const = default;
  };

  // One run of one attention layer. Its place among the sites is the `layer` of its heads.
  struct AttentionSite {
    Point pattern;       // for scores and heat maps. Either of these two may be empty
    Point z;             // each head's output, for ablation and patching
    bool cross = false;  // its queries or keys are not the batch's tokens; a rectangular one always is
    Index window = 0;    // the keys that a query sees, its own included; 0 for all
    bool sink = false;   // the attention that a row leaves over goes to a learned sink

    // The view fills in the rest.
    Index heads = 0;  // 0 for a Transformer's block that has no attention
    Index order = 0;  // lower for a site that a pass reaches sooner
    bool causal = true;
    bool normalized = true;                   // no weight is negative, and no query's add up to over 1
    MultiHeadAttention* attention = nullptr;  // null for any other kind, whose weights are unknown
    Norm* norm = nullptr;                     // that its input comes through
    Point residual;                           // the stream that it reads
    Point result;                             // what each head adds to the stream
  };

  // What the view cannot find out for itself. All of it is optional.
  struct Parts {
    // To logits [batch, position, vocab]. Unset, a SequenceLayer's forward gets the tokens and the padding.
    std::function<Tensor(const Batch&)> run;

    // Rows for a model that cannot read made-up tokens, because it needs extras or a fixed length. They take
    // the place of the standard probe.
    Batch example;

    std::vector<AttentionSite> sites;  // empty to find them from the hook points' axes, in one traced pass

    Tensor embedding;  // [vocab, d_model]

    // From a residual stream to logits. Unset, it is linear(final_norm(x), output_matrix) if there is such a
    // matrix. It passes no hook points but the norm's.
    std::function<Tensor(const Tensor&)> readout;
    Norm* final_norm = nullptr;
    Tensor output_matrix;  // [vocab, d_model]

    // All of `run` up to the readout. With it, logits are made only at the targets, a few at a time.
    std::function<Tensor(const Batch&)> residual;
  };

  // A second base class for a module that states its own parts, as a registered architecture must.
  class Described {
   public:
    virtual ~Described() = default;
    virtual Parts parts() = 0;
  };

  ModelView(const Transformer& model);  // NOLINT(google-explicit-constructor)

  // The config gives the vocabulary and the context, and its other sizes serve estimates of cost. A
  // Transformer has its own config, and brings the parts that are not given.
  ModelView(Module& module, const TransformerConfig& config);
  ModelView(Module& module, const TransformerConfig& config, Parts parts);

  Module& module() const;
  const TransformerConfig& config() const;
  const Parts& parts() const;  // with the defaults filled in

  // Every pass must reach each hook point equally often, whatever its input.
  const std::vector<AttentionSite>& sites() const;
  Index visits(std::string_view hook) const;

  Tensor logits(const Batch& batch) const;  // in the mode that the module is in

  // Hooks for one visit alone, in the view's passes and in any others. Like all hooks they are the module's,
  // and every thread's passes meet them; so while one thread's editors live, another's are refused.
  Hook observe(const Point& point, Observer observer) const;
  Hook edit(const Point& point, Editor editor) const;

  const detail::Structure& structure() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace headlight
