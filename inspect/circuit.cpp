#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/circuit.h>
#include <headlight/inspect/detail/paths.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/weights.h>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace headlight {
namespace {

using detail::feeder_roles;

constexpr double least_effect = 0.1;

// Tests the direct paths from the feeders into one layer's induction heads.
class LinkFinder {
 public:
  LinkFinder(Transformer& model, const Tensor& tokens, const std::vector<Head>& feeders,
             const HeadMeans& means)
      : model_(model), tokens_(tokens), feeders_(feeders) {
    Work work("recording the circuit's feeders", std::ssize(feeders));
    for (const Head feeder : feeders) {
      const Tensor z = detail::record_hook(model, tokens, detail::attention_hook(feeder.layer, "z"));
      cuts_.push_back(
          detail::head_output(model, feeder, means.layers.empty() ? -z : means.layers[feeder.layer] - z));
      work.advance();
    }
  }

  void find(const std::vector<Head>& receivers, std::vector<CircuitLink>& links) {
    const Index layer = receivers.front().layer;
    std::vector<std::size_t> senders;
    for (std::size_t i = 0; i < feeders_.size(); ++i) {
      if (has_paths(model_, feeders_[i], receivers.front())) senders.push_back(i);
    }
    if (senders.empty()) return;

    const Tensor residual = detail::record_hook(model_, tokens_, detail::block_hook(layer, "resid_pre"));
    const Tensor no_cut = zeros({}, residual.dtype());
    Tensor every_cut = no_cut;
    for (const std::size_t sender : senders) every_cut = every_cut + cuts_[sender];

    for (const HeadInput input : {HeadInput::key, HeadInput::query}) {
      const auto scores = [&](const Tensor& cut) {
        return score_patterns(detail::run_with_changed_input(model_, layer, residual, cut, input, "pattern"),
                              tokens_, {}, model_.config().causal);
      };
      const auto whole = scores(no_cut);
      const auto none = scores(every_cut);
      for (const std::size_t sender : senders) {
        // Feeders that stand in for each other hide when cut one at a time, but show when each is left alone.
        const auto without = scores(cuts_[sender]);
        const auto alone = scores(every_cut - cuts_[sender]);
        for (const Head receiver : receivers) {
          const auto induction = [&](auto& heads) { return heads[receiver.head].score("induction"); };
          const double effect =
              std::max(induction(whole) - induction(without), induction(alone) - induction(none));
          if (effect >= least_effect) links.push_back({feeders_[sender], receiver, input, effect});
        }
      }
    }
  }

 private:
  Transformer& model_;
  Tensor tokens_;
  std::vector<Head> feeders_;
  std::vector<Tensor> cuts_;  // for each feeder, what to add to the residual stream to ablate it
};

std::vector<CircuitLink> find_links(Transformer& model, const std::vector<HeadScores>& heads,
                                    const std::vector<Head>& receivers, const Tensor& tokens,
                                    const HeadMeans& means) {
  std::vector<Head> feeders;
  for (const HeadScores& head : heads) {
    const bool feeds = std::any_of(feeder_roles.begin(), feeder_roles.end(),
                                   [&](const char* role) { return head.has_role(role); });
    if (feeds && model.attention(head.head.layer) != nullptr) feeders.push_back(head.head);
  }
  LinkFinder finder(model, tokens, feeders, means);
  std::map<Index, std::vector<Head>> by_layer;
  for (const Head receiver : receivers) by_layer[receiver.layer].push_back(receiver);
  std::vector<CircuitLink> links;
  Work work("tracing the circuit", std::ssize(by_layer));
  for (const auto& [layer, layer_receivers] : by_layer) {
    finder.find(layer_receivers, links);
    work.advance();
  }
  return links;
}

void add_composition(const Transformer& model, Circuit& circuit) {
  const Composition composition = composition_scores(model);
  circuit.composition_baseline = composition.baseline;
  for (const CompositionScore& pair : composition.pairs) {
    for (CircuitLink& link : circuit.links) {
      if (link.from != pair.from || link.to != pair.to) continue;
      link.composition = link.input == HeadInput::key ? pair.key : pair.query;
    }
  }
}

// "0.2 (shift) feeds 1.0 and 1.3 (induction) through their keys", and likewise for each role and input.
std::string describe_links(const Circuit& circuit) {
  std::string text;
  std::set<Head> last_receivers;
  for (const CircuitStage& stage : circuit.stages) {
    for (const HeadInput input : {HeadInput::key, HeadInput::query}) {
      std::set<Head> from, to;
      for (const CircuitLink& link : circuit.links) {
        if (link.input != input || std::count(stage.heads.begin(), stage.heads.end(), link.from) == 0)
          continue;
        from.insert(link.from);
        to.insert(link.to);
      }
      if (from.empty()) continue;
      const bool one = to.size() == 1;
      const std::string receivers = to == last_receivers ? (one ? "it" : "them")
                                                         : to_string(std::vector(to.begin(), to.end())) +
                                                               (text.empty() ? " (induction)" : "");
      text += fmt::format("{}{} ({}) {} {} through {} {}", text.empty() ? "" : ", and ",
                          to_string(std::vector(from.begin(), from.end())), stage.role,
                          from.size() == 1 ? "feeds" : "feed", receivers, one ? "its" : "their",
                          input == HeadInput::key ? "keys" : "queries");
      last_receivers = to;
    }
  }
  return text;
}

std::string describe(const Circuit& circuit) {
  std::string text = describe_links(circuit);
  const CircuitStage& first = circuit.stages.front();
  if (text.empty()) {
    text = fmt::format("{} {}, with no direct path found from a shift head", to_string(first.heads),
                       first.heads.size() == 1 ? "is an induction head" : "are induction heads");
  }
  constexpr std::size_t most_named = 3;
  const bool falls = first.accuracy_without < circuit.accuracy - 0.01;
  return fmt::format(
      "{}; without {}, accuracy {} from {:.2f} to {:.2f}", text,
      first.heads.size() <= most_named ? to_string(first.heads) : "these " + first.role + " heads",
      falls ? "falls" : "goes", circuit.accuracy, first.accuracy_without);
}

}  // namespace

Circuit find_circuit(Transformer& model, const std::vector<HeadScores>& heads, const Probe& probe,
                     const HeadMeans& means) {
  const detail::Inspecting inspecting(model);
  const Evaluation whole = evaluate(model, probe.batches);
  Circuit circuit{.loss = whole.loss, .accuracy = whole.accuracy};

  const std::vector<Head> induction = heads_with_role(heads, "induction");
  if (induction.empty() || probe.batches.empty()) {
    circuit.sentence = "No head is an induction head, so there is no induction circuit";
    return circuit;
  }
  for (const Head head : induction) {
    if (model.has_hook(detail::attention_hook(head.layer, "z"))) continue;
    circuit.sentence = "The induction heads have no hook_z, so their circuit cannot be tested";
    return circuit;
  }

  circuit.links = find_links(model, heads, induction, probe.batches.front().tokens, means);
  if (!circuit.links.empty()) add_composition(model, circuit);
  std::set<Head> staged;
  for (const char* role : feeder_roles) {
    std::vector<Head> linked = heads_with_role(heads, role);
    std::erase_if(linked, [&](Head head) {
      if (staged.contains(head)) return true;  // a mixed head goes under its first role
      return std::none_of(circuit.links.begin(), circuit.links.end(),
                          [&](auto& link) { return link.from == head; });
    });
    staged.insert(linked.begin(), linked.end());
    if (!linked.empty()) circuit.stages.push_back({role, linked});
  }
  circuit.stages.push_back({"induction", induction});

  for (CircuitStage& stage : circuit.stages) {
    const Ablation without(model, stage.heads, means);
    const Evaluation result = evaluate(model, probe.batches);
    stage.loss_without = result.loss;
    stage.accuracy_without = result.accuracy;
  }
  circuit.sentence = describe(circuit);
  return circuit;
}

}  // namespace headlight
