#include <headlight/report/detail/rule_json.h>
#include <headlight/report/rule_text.h>

#include <nlohmann/json.hpp>

namespace headlight::detail {
namespace {

using nlohmann::ordered_json;

// The keys are there, and null, even without a test.
void add_rule_test(ordered_json& json, const std::optional<RuleTest>& test) {
  const auto add = [&](const std::string& name, RuleOutcome RuleTest::*outcome) {
    json["accuracy_" + name] = test ? ordered_json(((*test).*outcome).accuracy) : ordered_json();
    json["loss_" + name] = test ? ordered_json(((*test).*outcome).loss) : ordered_json();
  };
  add("with_rules", &RuleTest::with_rules);
  add("with_uniform", &RuleTest::uniform);
  add("ablated", &RuleTest::ablated);
}

}  // namespace

ordered_json rule_json(const HeadRule& head) {
  ordered_json json{{"text", rule_text(head.rule, head.coverage)},
                    {"fit", head.fit},
                    {"explained", head.explained()},
                    {"verdict", to_string(head.verdict)},
                    {"coverage", head.coverage}};
  add_rule_test(json, head.test);
  if (const auto& alone = head.without_others) {
    json["without_others"] = {{"accuracy", alone->intact.accuracy}, {"loss", alone->intact.loss}};
    add_rule_test(json["without_others"], alone->test);
  }
  return json;
}

ordered_json rules_json(const RuleAccount& account) {
  ordered_json json{{"measured_on", account.rows},
                    {"accuracy", account.intact ? ordered_json(account.intact->accuracy) : ordered_json()},
                    {"loss", account.intact ? ordered_json(account.intact->loss) : ordered_json()}};
  add_rule_test(json, account.every_head);
  json["passed"] = account.every_head && account.every_head->passed;
  json["layers"] = ordered_json::array();
  for (const LayerRules& layer : account.layers) {
    ordered_json entry{{"layer", layer.layer}, {"needed", layer.test.needed}, {"passed", layer.test.passed}};
    add_rule_test(entry, layer.test);
    json["layers"].push_back(std::move(entry));
  }
  json["hit_budget"] = account.search_cut_short || account.obstacle == RuleAccount::Obstacle::budget;
  json["summary"] = rules_summary(account);
  return json;
}

}  // namespace headlight::detail
