#include <headlight/data/detail/json.h>
#include <headlight/data/text.h>
#include <headlight/report/detail/label_text.h>
#include <headlight/report/detail/rule_json.h>
#include <headlight/report/json.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace headlight {
namespace {

using Json = nlohmann::ordered_json;

// Six decimals keep a long log short, and are more than an f32 score holds.
Json number(std::optional<double> value) {
  return value ? Json(std::round(*value * 1e6) / 1e6 + 0.0) : Json();
}

template <class Items, class Convert>
Json list(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <class Items>
Json numbers(const Items& items) {
  return list(items, number);
}

Json names(const std::vector<Head>& heads) {
  return list(heads, [](Head head) { return to_string(head); });
}

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// In the order of Score::Doubt.
constexpr std::array<std::string_view, 6> doubt_names = {
    "none", "short_rows", "same_keys", "some_periods", "signed_weights", "sharp_at_targets"};

Json logged_head(const HeadScores& head) {
  Json scores = Json::object();
  Json chance = Json::object();
  Json rules;
  Json doubts;
  for (const Score& score : head.scores) {
    if (score.doubt != Score::Doubt::none) doubts[score.role] = doubt_names.at(static_cast<int>(score.doubt));
    scores[score.role] = number(score.value);
    chance[score.role] = number(score.chance);
    if (const Role::Rule rule = score.applied_rule(); rule != Score{score.role}.applied_rule()) {
      rules[score.role] = {{"threshold", rule.threshold},
                           {"margin", rule.margin ? Json(*rule.margin) : Json()},
                           {"precedence", rule.precedence},
                           {"per_probe", rule.per_probe}};
    }
  }
  Json json{{"layer", head.head.layer},
            {"head", head.head.head},
            {"label", head.label},
            {"scores", scores},
            {"chance", chance}};
  if (const Score* syntactic = head.find("syntactic")) json["relation"] = syntactic->probe;
  if (!rules.empty()) json["rules"] = rules;
  if (const Score* fixed = head.find("fixed_offset"))
    json["offset"] = fixed->offset ? Json(*fixed->offset) : Json();
  if (!doubts.empty()) json["doubts"] = doubts;
  return json;
}

Json on_other_input(const HeadScores& head) {
  Json json = {{"probe", detail::input_of(head)}};
  json.update(logged_head(head));
  for (const char* known : {"layer", "head", "rules"}) json.erase(known);
  json["roles"] = head.roles();
  return json;
}

template <class Item>
const Item* entry_of(const std::vector<Item>& items, Head head) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Item& item) { return item.head == head; });
  return found == items.end() ? nullptr : &*found;
}

Json full_head(const HeadScores& head, const Analysis& analysis) {
  Json json = logged_head(head);
  for (const Score& score : head.scores) {
    json["interval"][score.role] = score.value ? numbers(std::array{score.low, score.high}) : Json();
    json["probe"][score.role] = score.probe;
    if (score.weakest) json["weakest"][score.role] = number(score.weakest);
  }
  json["roles"] = head.roles();
  json["idle_sink"] = number(head.idle_sink);
  json["busy_sink"] = number(head.busy_sink);
  json["sink_when_idle"] = head.sinks_only_when_idle();
  json["copying"] = number(head.copying);
  json["emerged"] = head.emerged ? Json(*head.emerged) : Json();
  json["rise"] = head.rise ? Json{{"begin", head.rise->begin}, {"end", head.rise->end}} : Json();
  json["other_inputs"] = list(head.other_inputs, on_other_input);
  if (const auto* effect = entry_of(analysis.effects, head.head)) {
    json["ablated"] = {{"loss", number(effect->loss)}, {"accuracy", number(effect->accuracy)}};
    if (effect->metric) json["ablated"]["metric"] = number(effect->metric);
  }
  if (const auto* importance = entry_of(analysis.importance, head.head))
    json["importance"] = number(importance->value);
  if (const HeadRule* rule = analysis.rules ? analysis.rules->find(head.head) : nullptr)
    json["rule"] = detail::rule_json(*rule);
  return json;
}

Json as_json(const Evaluation& evaluation) {
  Json json = {{"loss", evaluation.targets > 0 ? Json(evaluation.loss) : Json()},
               {"accuracy", evaluation.answers > 0 ? Json(evaluation.accuracy) : Json()},
               {"targets", evaluation.targets},
               {"answers", evaluation.answers},
               {"in_context_score", number(evaluation.in_context_score)},
               {"loss_by_position", numbers(evaluation.loss_by_position)}};
  json["whole_accuracy"] = evaluation.whole_accuracy ? Json(*evaluation.whole_accuracy) : Json();
  for (const auto& [name, value] : evaluation.values) json["values"][name] = value;
  return json;
}

Json as_json(const RelationScore& relation) {
  return {{"relation", relation.relation},
          {"query", relation.query == SyntaxQuery::predictor ? "predictor" : "later_word"},
          {"pairs", relation.pairs},
          {"offset", relation.offset},
          {"baseline", number(relation.baseline)},
          {"best_head", to_string(relation.heads[relation.best()])},
          {"best_accuracy", number(relation.accuracy[relation.best()])},
          {"accuracy", numbers(relation.accuracy)},
          {"scored_pairs", relation.scored_pairs > 0 ? relation.scored_pairs : relation.pairs},
          {"syntactic", relation.score(relation.best()).qualifies()}};
}

Json as_json(const Circuit& circuit) {
  const auto stage = [](const CircuitStage& s) -> Json {
    return {{"role", s.role},
            {"heads", names(s.heads)},
            {"loss_without", number(s.loss_without)},
            {"accuracy_without", number(s.accuracy_without)}};
  };
  const auto link = [](const CircuitLink& l) -> Json {
    return {{"from", to_string(l.from)},
            {"to", to_string(l.to)},
            {"input", to_string(l.input)},
            {"effect", number(l.effect)},
            {"composition", number(l.composition)}};
  };
  return {{"sentence", circuit.sentence},
          {"loss", number(circuit.loss)},
          {"accuracy", number(circuit.accuracy)},
          {"stages", list(circuit.stages, stage)},
          {"links", list(circuit.links, link)},
          {"composition_baseline", circuit.links.empty() ? Json() : number(circuit.composition_baseline)}};
}

Json as_json(const Composition& composition) {
  const auto pair = [](const CompositionScore& p) -> Json {
    return {{"from", to_string(p.from)},
            {"to", to_string(p.to)},
            {"query", number(p.query)},
            {"key", number(p.key)},
            {"value", number(p.value)}};
  };
  return {{"baseline", number(composition.baseline)},
          {"baseline_deviation", number(composition.baseline_deviation)},
          {"pairs", list(composition.pairs, pair)}};
}

Json as_json(const MeanAttribution& share) {
  return {
      {"component", share.component}, {"logit", number(share.logit)}, {"centered", number(share.centered)}};
}

Json as_json(const PairValues& values) {
  return {{"metric", values.metric},       {"clean", values.clean},
          {"corrupted", values.corrupted}, {"accuracy", number(values.accuracy)},
          {"each", values.each},           {"each_corrupted", values.each_corrupted}};
}

Json as_json(const LensLayer& layer) {
  Json json = {{"hook", layer.hook},
               {"loss", number(layer.loss)},
               {"accuracy", number(layer.accuracy)},
               {"top_tokens", layer.top_tokens},
               {"top_probabilities", numbers(layer.top_probabilities)}};
  if (layer.metric) json["metric"] = number(layer.metric);
  return json;
}

Json as_json(const Patching& patching) {
  const auto head = [&](const HeadValue& h) {
    Json json = {{"head", to_string(h.head)}, {"recovery", number(h.value)}};
    if (const HeadInputRecovery* from = entry_of(patching.head_inputs, h.head)) {
      json.update({{"query", number(from->query)},
                   {"key", number(from->key)},
                   {"value", number(from->value)},
                   {"pattern", number(from->pattern)}});
    }
    return json;
  };
  const auto path = [](const PathRecovery& p) -> Json {
    return {{"from", to_string(p.from)},
            {"to", to_string(p.to)},
            {"input", to_string(p.input)},
            {"recovery", number(p.recovery)}};
  };
  return {{"tokens", patching.tokens},
          {"clean_loss", number(patching.clean_loss)},
          {"corrupted_loss", number(patching.corrupted_loss)},
          {"heads", list(patching.heads, head)},
          {"positions", list(patching.positions, numbers<std::vector<double>>)},
          {"head_positions", numbers(patching.focus_positions)},
          {"paths", list(patching.paths, path)}};
}

std::optional<double> read_number(const nlohmann::json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return found->get<double>();
}

Index read_index(const nlohmann::json& object, const char* key) {
  constexpr std::uint64_t most = 1 << 20;
  const nlohmann::json& value = object.at(key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) {
    throw InputError(std::string("a head's \"") + key + "\" must be a small whole number");
  }
  return value.get<Index>();
}

Role::Rule read_rule(const nlohmann::json& json) {
  constexpr double most = std::numeric_limits<int>::max();
  return {.threshold = json.at("threshold").get<double>(),
          .margin = read_number(json, "margin"),
          .precedence = static_cast<int>(std::clamp(json.at("precedence").get<double>(), -most, most)),
          .per_probe = json.at("per_probe").get<bool>()};
}

Score::Doubt read_doubt(const std::string& name) {
  const auto* const found = std::ranges::find(doubt_names, name);
  if (found == doubt_names.end())
    throw InputError("a head's \"doubts\" hold an unknown one, " + excerpt(name));
  return static_cast<Score::Doubt>(found - doubt_names.begin());
}

HeadScores read_head(const nlohmann::json& json) {
  HeadScores head{{read_index(json, "layer"), read_index(json, "head")}, json.at("label").get<std::string>()};
  const nlohmann::json& scores = json.at("scores");
  if (!scores.is_object()) throw InputError("a head's \"scores\" must be an object");
  for (const auto& item : scores.items()) {
    Score score{item.key(), read_number(scores, item.key())};
    if (json.contains("chance")) score.chance = read_number(json.at("chance"), score.role);
    if (score.role == "syntactic") score.probe = json.value("relation", "");
    if (json.contains("rules") && json.at("rules").contains(score.role))
      score.rule = read_rule(json.at("rules").at(score.role));
    if (score.role == "fixed_offset" && read_number(json, "offset"))
      score.offset = read_index(json, "offset");
    if (json.contains("doubts") && json.at("doubts").contains(score.role))
      score.doubt = read_doubt(json.at("doubts").at(score.role).get<std::string>());
    if (score.value) score.low = score.high = *score.value;  // the log has no intervals
    head.scores.push_back(std::move(score));
  }
  // The parser sorts keys by name, so put the standard scores back in their order.
  static constexpr std::array order = {"shift",     "current",   "sink",        "uniform",
                                       "duplicate", "induction", "fixed_offset"};
  const auto rank = [](const Score& score) { return std::find(order.begin(), order.end(), score.role); };
  std::stable_sort(head.scores.begin(), head.scores.end(),
                   [&](auto& a, auto& b) { return rank(a) < rank(b); });
  return head;
}

}  // namespace

std::string to_json(const std::vector<HeadScores>& heads) { return dump(list(heads, logged_head)); }

std::string to_json(const Evaluation& evaluation) { return dump(as_json(evaluation)); }

std::string to_json(const Analysis& analysis) {
  Json json;
  const auto add = [&](const char* key, const auto& part) {
    if (part) json[key] = as_json(*part);
  };
  const auto add_list = [&](const char* key, const auto& items) {
    if (!items.empty()) json[key] = list(items, [](const auto& item) { return as_json(item); });
  };
  json["heads"] = list(analysis.heads, [&](const HeadScores& head) { return full_head(head, analysis); });
  json["layers"] = analysis.layers;
  json["probe"] = analysis.probe;
  json["measured_on"] = analysis.measured_on;
  json["ablation"] = analysis.zero_ablation ? "zero" : "mean";
  json["ablated"] = names(analysis.ablated);
  add("unablated", analysis.unablated);
  add("evaluation", analysis.evaluation);
  add("unablated_pairs", analysis.unablated_pairs);
  add("pairs", analysis.pairs);
  if (const auto& change = analysis.phase_change) {
    json["phase_change"] = {
        {"begin", change->begin}, {"step", change->step}, {"end", change->end}, {"measure", change->measure}};
  }
  if (analysis.in_context_score) json["in_context_score"] = number(analysis.in_context_score);
  add_list("relations", analysis.relations);
  add("circuit", analysis.circuit);
  add("composition", analysis.composition);
  add_list("attribution", analysis.attribution);
  add_list("lens", analysis.lens);
  add("patching", analysis.patching);
  if (analysis.rules) json["rules"] = detail::rules_json(*analysis.rules);
  json["skipped"] = analysis.skipped;
  return dump(json);
}

std::vector<HeadScores> heads_from_json(std::string_view json) {
  const nlohmann::json parsed = detail::parse_json(json, "the heads");
  try {
    const nlohmann::json& array = parsed.is_object() ? parsed.at("heads") : parsed;
    if (!array.is_array()) throw InputError("\"heads\" must be an array");
    std::vector<HeadScores> heads;
    for (const nlohmann::json& head : array) heads.push_back(read_head(head));
    return heads;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(std::string("the heads are malformed: ") + error.what());
  }
}

}  // namespace headlight
