#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/circuit.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/paths.h>
#include <headlight/inspect/detail/scoring_plan.h>
#include <headlight/inspect/detail/wording.h>
#include <headlight/inspect/weights.h>

#include <algorithm>
#include <set>

namespace headlight {
namespace {

using detail::feeder_roles;

constexpr double least_effect = 0.1;

// Tests the direct paths from the feeders into one layer's induction heads.
class LinkFinder {
 public:
  LinkFinder(const ModelView& model, const Batch& batch, const std::vector<Head>& feeders,
             const HeadMeans& means)
      : model_(model), batch_(batch), feeders_(feeders) {
    Work work("recording the circuit's feeders", std::ssize(feeders));
    for (const Head feeder : feeders) {
      const Tensor z = detail::record_hook(model, batch, model.sites()[feeder.layer].z);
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

    const Tensor residual = detail::record_hook(model_, batch_, model_.sites()[layer].residual);
    const Tensor no_cut = zeros({}, residual.dtype());
    Tensor every_cut = no_cut;
    for (const std::size_t sender : senders) every_cut = every_cut + cuts_[sender];

    for (const HeadInput input : {HeadInput::key, HeadInput::query}) {
      const auto scores = [&](const Tensor& cut) {
        const Tensor patterns = detail::run_with_changed_input(model_, batch_, layer, residual, cut, input,
                                                               &ModelView::AttentionSite::pattern);
        return detail::score_layer(patterns, batch_, {}, detail::reach_of(model_.sites()[layer]));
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
  const ModelView& model_;
  Batch batch_;
  std::vector<Head> feeders_;
  std::vector<Tensor> cuts_;  // for each feeder, what to add to the residual stream to ablate it
};

std::vector<CircuitLink> find_links(const ModelView& model, const std::vector<HeadScores>& heads,
                                    const std::vector<Head>& receivers, const Batch& batch,
                                    const HeadMeans& means) {
  std::vector<Head> feeders;
  for (const HeadScores& head : heads) {
    const bool feeds = std::any_of(feeder_roles.begin(), feeder_roles.end(),
                                   [&](const char* role) { return head.has_role(role); });
    const auto leads_to = [&](Head receiver) { return has_paths(model, head.head, receiver); };
    if (feeds && std::ranges::any_of(receivers, leads_to)) feeders.push_back(head.head);
  }
  LinkFinder finder(model, batch, feeders, means);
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

void add_composition(const ModelView& model, Circuit& circuit) {
  const Composition composition = composition_scores(model);
  circuit.composition_baseline = composition.baseline;
  for (const CompositionScore& pair : composition.pairs) {
    for (CircuitLink& link : circuit.links) {
      if (link.from != pair.from || link.to != pair.to) continue;
      link.composition = link.input == HeadInput::key ? pair.key : pair.query;
    }
  }
}

}  // namespace

Circuit find_circuit(const ModelView& model, const std::vector<HeadScores>& heads, const Probe& probe,
                     const HeadMeans& means) {
  const detail::Inspecting inspecting(model);
  const Evaluation whole = evaluate(model, probe.batches);
  Circuit circuit{.loss = whole.loss, .accuracy = whole.accuracy};

  const std::vector<Head> induction = heads_with_role(heads, "induction");
  const bool found = !induction.empty() && !probe.batches.empty();
  if (!found ||
      std::ranges::any_of(induction, [&](Head head) { return detail::site_of(model, head).z.empty(); })) {
    circuit.sentence = detail::circuit_sentence(circuit, found);
    return circuit;
  }

  circuit.links = find_links(model, heads, induction, probe.batches.front(), means);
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
  circuit.sentence = detail::circuit_sentence(circuit, true);
  return circuit;
}

}  // namespace headlight
