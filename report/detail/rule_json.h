// The rules' part of an analysis in JSON. docs/rules.md lists the keys.
#pragma once

#include <headlight/inspect/rules.h>

#include <nlohmann/json_fwd.hpp>

namespace headlight::detail {

nlohmann::ordered_json rule_json(const HeadRule& head);
nlohmann::ordered_json rules_json(const RuleAccount& account);

}  // namespace headlight::detail
