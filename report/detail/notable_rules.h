// Which heads' rules a reader is shown and told about.
#pragma once

#include <headlight/inspect/analysis.h>

namespace headlight::detail {

// At most so many, in their order; 0 keeps all. Tested heads come first, and then the best fits among rules
// that say more than that a head rests.
std::vector<HeadRule> notable_rules(std::vector<HeadRule> heads, Index most);

// Whether it has rules, and its rows are prompts with answers.
bool has_rules_for_questions(const Analysis& analysis);

// The explained heads, by the main clause of their rule in words.
std::vector<std::pair<std::string, std::vector<Head>>> explained_groups(const RuleAccount& account);

std::vector<Head> heads_judged(const RuleAccount& account, HeadRule::Verdict verdict);
std::size_t needed_count(const RuleAccount& account);        // the heads that are explained or unexplained
std::string heads_in_words(const std::vector<Head>& heads);  // "heads 0.0 and 0.1", or "12 heads"

}  // namespace headlight::detail
