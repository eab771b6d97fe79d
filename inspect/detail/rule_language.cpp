#include <headlight/data/text.h>
#include <headlight/inspect/detail/rule_language.h>

#include <algorithm>
#include <map>

namespace headlight::detail {
namespace {

struct TokenSpread {
  Token token = 0;
  Index rows = 0;       // that have it
  Index rows_once = 0;  // that have it just once
  Index rows_led = 0;   // that begin with it
  Index count = 0;
};

// The tokens that nearly every row has. Those that a row has once come first, and then the rarer ones.
std::vector<TokenSpread> common_tokens(const std::vector<PresentTokens>& rows, Index nearly_all) {
  std::map<Token, TokenSpread> spreads;
  for (const PresentTokens& row : rows) {
    std::map<Token, Index> counts;
    for (const Token token : row.tokens) ++counts[token];
    for (const auto& [token, count] : counts) {
      TokenSpread& spread = spreads.try_emplace(token, TokenSpread{token}).first->second;
      ++spread.rows;
      spread.rows_once += count == 1 ? 1 : 0;
      spread.rows_led += token == row.tokens.front() ? 1 : 0;
      spread.count += count;
    }
  }
  std::vector<TokenSpread> common;
  for (const auto& [token, spread] : spreads) {
    if (spread.rows >= nearly_all) common.push_back(spread);
  }
  std::ranges::stable_sort(common, {}, &TokenSpread::count);
  return common;
}

RuleCondition own_condition(KeyCondition own) {
  if (own.text.empty() || !is_utf8(own.text) || !own.holds) {
    throw InputError("the condition " + excerpt(own.text) +
                     " needs a function and a text in UTF-8, such as \"that is even\"");
  }
  return {.kind = RuleKind::own, .own = std::move(own)};
}

}  // namespace

std::string token_name(Token token, const RuleOptions& options) {
  const bool has_text = options.tokenizer && token < options.tokenizer->size();
  return has_text ? options.tokenizer->display(token) : std::to_string(token);
}

RuleLanguage::RuleLanguage(const std::vector<PresentTokens>& rows, const RuleOptions& options,
                           const std::vector<Role>& roles) {
  using enum AttentionRule::Kind;
  constexpr Index most_markers = 4;
  constexpr Index least_rows = 8;  // fewer have many tokens in common by chance

  for (const KeyCondition& condition : options.conditions) conditions.push_back(own_condition(condition));
  for (const Role& role : roles)
    conditions.push_back(own_condition({"of the role " + role.name, role.looks_at}));
  for (const Index b : {0, 1, 2}) {
    for (const Index a : {1, 0, 2, -1}) conditions.push_back({copy, a, b});
  }
  for (const RuleKind kind : {same, above, below, earlier, not_first}) conditions.push_back({kind});
  for (const Index distance : {1, 2, 4, 8}) conditions.push_back({near, distance});
  exact = {{offset}, {position}, {mirror}};
  fallbacks = {{},
               {{{position, 0}}},
               {{{offset, 0}}},
               {{{offset, 1}}},
               {{}, RulePick::largest},
               {{}, RulePick::smallest}};
  if (std::ssize(rows) < least_rows) return;

  const Index nearly_all = (std::ssize(rows) * 19 + 19) / 20;
  Index markers = 0;
  for (const TokenSpread& spread : common_tokens(rows, nearly_all)) {
    const bool is_single = spread.rows_once >= nearly_all;
    if (is_single) unordered.push_back(spread.token);
    // Positions already say all that there is to say about BOS.
    if ((is_single && spread.rows_led >= nearly_all) || markers++ >= most_markers) continue;

    const auto about_marker = [&](RuleKind kind, Index a = 0) {
      return RuleCondition{
          .kind = kind, .a = a, .marker = spread.token, .marker_text = token_name(spread.token, options)};
    };
    for (const Index a : {0, -1, 1}) conditions.push_back(about_marker(beside_marker, a));
    for (const RuleKind kind : {before_marker, after_marker, marker_seen, marker_unseen})
      conditions.push_back(about_marker(kind));
    for (const RuleKind kind : {mirror_at_marker, in_step_with_marker}) exact.push_back(about_marker(kind));
    fallbacks.push_back({{about_marker(beside_marker)}});
  }
}

}  // namespace headlight::detail
