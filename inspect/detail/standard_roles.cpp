#include <headlight/data/text.h>
#include <headlight/inspect/detail/standard_roles.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

std::vector<Measure> standard_measures(const Probe& idle) {
  using Tokens = std::span<const Token>;
  using Kind = Measure::Kind;
  const auto shift = [](Tokens, Index q, Index k) { return q >= first_scored_query && k == q - 1; };
  const auto current = [](Tokens, Index q, Index k) { return q >= first_scored_query && k == q; };
  const auto sink = [](Tokens, Index q, Index k) { return q >= first_scored_query && k == 0; };
  const auto duplicate = [](Tokens t, Index q, Index k) { return k < q && t[k] == t[q]; };
  const auto induction = [](Tokens t, Index q, Index k) { return k >= 1 && k <= q && t[k - 1] == t[q]; };
  const auto idle_sink = [sink](Tokens t, Index q, Index k) { return sink(t, q, k) && !came_before(t, q); };
  const auto busy_sink = [sink](Tokens t, Index q, Index k) { return sink(t, q, k) && came_before(t, q); };
  return {
      {.role = {"shift", shift}},
      {.role = {"current", current}},
      // Heads of every role rest on a sink while they have nothing to do.
      {.role = {.name = "sink", .looks_at = sink, .rule = {.precedence = -1}}, .counts_learned_sink = true},
      {.role = {.name = "uniform", .rule = {.threshold = 0.95, .margin = std::nullopt, .precedence = -2}},
       .kind = Kind::entropy},
      {.role = {"duplicate", duplicate}, .kind = Kind::repeat},
      {.role = {"induction", induction}, .kind = Kind::repeat},
      // A user's role for the same distance says more.
      {.role = {.name = fixed_offset_role, .rule = {.precedence = -1}}, .kind = Kind::offset},
      {.role = {"idle_sink", idle_sink, idle}, .counts_learned_sink = true, .figure = &HeadScores::idle_sink},
      {.role = {"busy_sink", busy_sink}, .counts_learned_sink = true, .figure = &HeadScores::busy_sink},
  };
}

}  // namespace

double share_of_room(double value, double chance) { return chance < 1 ? (value - chance) / (1 - chance) : 0; }

bool is_high_enough(const Role::Rule& rule, double value, double chance) {
  if (!(value >= rule.threshold)) return false;
  // Where chance is higher, a score must take the same share of the room above it: 0.35 for a threshold of
  // 0.4.
  constexpr double usual_chance = 1.0 / 13;
  return !rule.margin || (value >= chance + *rule.margin &&
                          share_of_room(value, chance) >= share_of_room(rule.threshold, usual_chance));
}

bool came_before(std::span<const Token> tokens, Index query) {
  return std::find(tokens.begin(), tokens.begin() + query, tokens[query]) != tokens.begin() + query;
}

// A head that moves on to another relation has begun another job.
Role syntactic_role() { return {.name = "syntactic", .rule = {.per_probe = true}}; }

std::vector<Measure> measures_for(const std::vector<Role>& own, const Probe& idle) {
  std::vector<Measure> measures = standard_measures(idle);
  for (const Role& role : own) {
    const bool taken =
        role.name == "mixed" || role.name == "none" || role.name == syntactic_role().name ||
        std::ranges::any_of(measures, [&](const Measure& measure) { return measure.role.name == role.name; });
    if (taken || role.name.empty() || !is_utf8(role.name)) {
      throw InputError(fmt::format("a role needs a name of its own, and {} is not one", excerpt(role.name)));
    }
    if (!role.looks_at) throw InputError(fmt::format("the role {} has no function", excerpt(role.name)));
    measures.push_back({.role = role, .kind = Measure::Kind::own});
  }
  return measures;
}

Role::Rule standard_rule(std::string_view role) {
  static const std::vector<Measure> known = [] {
    std::vector<Measure> measures = standard_measures({});
    measures.push_back({syntactic_role()});
    return measures;
  }();
  const auto found =
      std::ranges::find_if(known, [&](const Measure& measure) { return measure.role.name == role; });
  return found == known.end() ? Role::Rule{} : found->role.rule;
}

}  // namespace headlight::detail
