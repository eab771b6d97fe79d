#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/inspect/detail/wording.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace headlight::detail {
namespace {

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

}  // namespace

std::string why::too_costly(const std::string& key) {
  return fmt::format("that takes long for this model; `{}` does it", spelled_command("inspect", {{key}}));
}

std::string why::reads_more(const std::string& layer) {
  return layer +
         " is no function of the residual stream alone: it is random, or reads the tokens or another "
         "layer directly. Patching by head still works";
}

std::string why::no_circuit(std::string_view reason) {
  return fmt::format("this model's edges cannot be traced: {}", reason);
}

std::string single_input_note(Index layer) {
  return fmt::format(
      "The heads of layer {} have one input each, since hook_q, hook_k and hook_v do not hold all "
      "that each of them reads.",
      layer);
}

std::string whole_attention_note(const std::string& node) {
  return node + " is one node, since its output is not seen to be a sum of what each head puts in a hook_z.";
}

std::string why::too_few_pairs(Index pairs) {
  return fmt::format("no relation has {} pairs, with some in each half of the sentences", pairs);
}

std::string why::only_logged(const std::vector<Head>& holders) {
  return "only the program that defines that role can score it. The log gives it to " + to_string(holders);
}

std::string skipped_sentence(std::string_view part, std::string_view reason,
                             const std::vector<Index>& layers) {
  if (layers.empty()) return fmt::format("No {}: {}.", part, reason);
  return fmt::format("No {} for layer{} {}: {}.", part, layers.size() > 1 ? "s" : "", fmt::join(layers, ", "),
                     reason);
}

std::string circuit_sentence(const Circuit& circuit, bool has_induction_heads) {
  if (!has_induction_heads) return "No head is an induction head, so there is no induction circuit";
  if (circuit.stages.empty()) return "The induction heads have no hook_z, so their circuit cannot be tested";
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

std::string announcement(Index step, Head head, const Score& score, std::optional<Index> rising_since) {
  // "A uniform head": a leading u is mostly spoken as a consonant.
  const char* article = score.role.find_first_of("aeio") == 0 ? "an" : "a";
  const std::string news = score.offset ? fmt::format("now has a fixed offset of {}", *score.offset)
                                        : fmt::format("is now {} {} head", article, printable(score.role));
  return fmt::format("step {}: head {} {}, {:.2f}, chance {:.2f}{}", step, to_string(head), news,
                     score.value.value_or(0), score.chance.value_or(0),
                     rising_since ? fmt::format("; rising since step {}", *rising_since) : "");
}

std::string rising_announcement(Index step, std::string_view role, const std::vector<Head>& heads,
                                double best) {
  constexpr std::size_t most_named = 4;
  return fmt::format(
      "step {}: {} is above chance too, in {} (up to {:.2f}), though no head has the label yet", step, role,
      heads.size() <= most_named ? to_string(heads) : fmt::format("{} heads", heads.size()), best);
}

}  // namespace headlight::detail
