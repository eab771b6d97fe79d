#include <headlight/inspect/detail/rule_keys.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace headlight::detail {
namespace {

bool is_among(const std::vector<Token>& tokens, Token token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

// As long as a padded row, since the row's own length can give away where its answer ends.
std::vector<Token> known_tokens(const RuleQuery& query) {
  std::vector<Token> tokens(query.row->indices.size());
  std::copy_n(query.row->tokens.begin(), query.known, tokens.begin());
  return tokens;
}

}  // namespace

RuleQuery::RuleQuery(const PresentTokens& of_row, Index place, const Reach& reach)
    : row(&of_row),
      at(place),
      first(reach.first_key(place)),
      end(reach.end_key(place, std::ssize(of_row.tokens))),
      known(reach.causal ? place + 1 : std::ssize(of_row.tokens)) {}

std::optional<Index> RuleQuery::marker_place(Token marker) const {
  for (Index place = at; place >= 0; --place) {
    if (row->tokens[place] == marker) return place;
  }
  for (Index place = at + 1; place < known; ++place) {
    if (row->tokens[place] == marker) return place;
  }
  return std::nullopt;
}

bool is_exact(RuleKind kind) {
  return kind == RuleKind::offset || kind == RuleKind::position || kind == RuleKind::mirror ||
         kind == RuleKind::mirror_at_marker || kind == RuleKind::in_step_with_marker;
}

bool is_about_query(RuleKind kind) {
  return kind == RuleKind::marker_seen || kind == RuleKind::marker_unseen;
}

std::optional<KeyLine> key_line(RuleKind kind, Token marker, const RuleQuery& query) {
  if (kind == RuleKind::offset) return KeyLine{query.at, -1};
  if (kind == RuleKind::position) return KeyLine{0, 1};
  if (kind == RuleKind::mirror) return KeyLine{-query.at, 1};
  const std::optional<Index> place = query.marker_place(marker);
  if (!place) return std::nullopt;
  return kind == RuleKind::mirror_at_marker ? KeyLine{2 * *place - query.at, -1}
                                            : KeyLine{query.at - *place, 1};
}

void filter_keys(const RuleCondition& condition, const std::vector<Token>& unordered, const RuleQuery& query,
                 std::vector<Index>& keys) {
  const std::vector<Token>& t = query.row->tokens;
  const Index q = query.at;
  const Index a = condition.a;
  const auto keep = [&](const auto& passes) { std::erase_if(keys, [&](Index k) { return !passes(k); }); };
  const auto is_known = [&](Index place) { return place >= 0 && place < query.known; };

  switch (condition.kind) {
    case RuleKind::offset:
    case RuleKind::position:
    case RuleKind::mirror:
    case RuleKind::mirror_at_marker:
    case RuleKind::in_step_with_marker: {
      const std::optional<KeyLine> line = key_line(condition.kind, condition.marker, query);
      return keep([&](Index k) { return line && k == line->origin + line->sign * a; });
    }
    case RuleKind::earlier:
      return keep([&](Index k) { return k < q; });
    case RuleKind::not_first:
      return keep([&](Index k) { return k > 0; });
    case RuleKind::near:
      return keep([&](Index k) { return std::abs(q - k) <= a; });
    case RuleKind::same:
      return keep([&](Index k) { return t[k] == t[q]; });
    case RuleKind::copy: {
      const Index source = q - condition.b;
      if (!is_known(source)) return keys.clear();
      return keep([&](Index k) { return is_known(k - a) && k - a != source && t[k - a] == t[source]; });
    }
    case RuleKind::above:
    case RuleKind::below: {
      const bool from_marker = is_among(unordered, t[q]);
      const bool above = condition.kind == RuleKind::above;
      return keep([&](Index k) {
        return (from_marker || (above ? t[k] > t[q] : t[k] < t[q])) && !is_among(unordered, t[k]);
      });
    }
    case RuleKind::beside_marker:
      return keep([&](Index k) { return is_known(k - a) && t[k - a] == condition.marker; });
    case RuleKind::before_marker:
    case RuleKind::after_marker: {
      const Index m = query.marker_place(condition.marker).value_or(query.end);
      return keep([&](Index k) { return condition.kind == RuleKind::before_marker ? k < m : k > m; });
    }
    case RuleKind::marker_seen:
    case RuleKind::marker_unseen: {
      const bool seen = query.marker_place(condition.marker).value_or(q + 1) <= q;
      if (seen != (condition.kind == RuleKind::marker_seen)) keys.clear();
      return;
    }
    case RuleKind::own: {
      const std::vector<Token> known = known_tokens(query);
      return keep([&](Index k) { return condition.own.holds(known, q, k); });
    }
  }
}

std::span<const Index> picked_keys(RulePick pick, const std::vector<Token>& unordered, const RuleQuery& query,
                                   std::span<const Index> keys, std::vector<Index>& room) {
  if (keys.size() <= 1 || pick == RulePick::all) return keys;
  if (pick == RulePick::first) return keys.first(1);
  if (pick == RulePick::last) return keys.last(1);
  if (room.size() < keys.size()) room.resize(keys.size());
  std::size_t kept = 0;
  Index best = std::numeric_limits<Index>::lowest();
  for (const Index key : keys) {
    const Index token = query.row->tokens[key];
    Index rank = pick == RulePick::largest ? token : -token;
    if (rank >= best && is_among(unordered, static_cast<Token>(token)))
      rank = std::numeric_limits<Index>::lowest();
    if (rank > best) kept = 0;
    best = std::max(best, rank);
    if (rank == best) room[kept++] = key;
  }
  return std::span(room).first(kept);
}

void pick_keys(RulePick pick, const std::vector<Token>& unordered, const RuleQuery& query,
               std::vector<Index>& keys) {
  const std::span<const Index> picked = picked_keys(pick, unordered, query, keys, keys);
  if (picked.data() != keys.data()) keys.front() = picked.front();
  keys.resize(picked.size());
}

void visible_keys(const RuleQuery& query, std::vector<Index>& keys) {
  keys.resize(query.keys());
  std::iota(keys.begin(), keys.end(), query.first);
}

void clause_keys(const RuleClause& clause, const std::vector<Token>& unordered, const RuleQuery& query,
                 std::vector<Index>& keys) {
  visible_keys(query, keys);
  for (const RuleCondition& condition : clause.conditions) filter_keys(condition, unordered, query, keys);
  pick_keys(clause.pick, unordered, query, keys);
}

bool rule_weights(const AttentionRule& rule, const RuleQuery& query, std::vector<float>& weights) {
  weights.assign(query.keys(), 0);
  std::vector<Index> keys;
  const auto spread = [&](double share) {
    for (const Index key : keys) weights[key - query.first] += static_cast<float>(share / std::ssize(keys));
  };
  clause_keys(rule.main, rule.unordered, query, keys);
  const bool applies = !keys.empty();
  spread(rule.share);
  if (applies && rule.share >= 1) return true;

  clause_keys(rule.otherwise, rule.unordered, query, keys);
  if (keys.empty()) visible_keys(query, keys);
  spread(applies ? 1 - rule.share : 1);
  return applies;
}

}  // namespace headlight::detail
