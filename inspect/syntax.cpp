#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/detail/standard_roles.h>
#include <headlight/inspect/detail/task_probe.h>
#include <headlight/inspect/syntax.h>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>

namespace headlight {
namespace {

struct Pair {
  std::size_t relation = 0;  // an index into the results
  Index query = 0;
  Range word;  // the positions at which the strongest key counts as a hit
};

struct PreparedSequence {
  std::span<const Token> tokens;  // cut to the context
  Index first_key = 0;            // past BOS
  std::vector<Pair> pairs;
  bool chooses = false;  // which half it is in
};

// One relation in one half of the sentences.
struct HalfCounts {
  Index pairs = 0;
  Index offset = 0;  // the commonest
  std::map<Index, Index> by_offset;
  std::vector<double> hits;  // of each head

  double baseline() const { return static_cast<double>(by_offset.at(offset)) / pairs; }
};

struct RelationCounts {
  std::string relation;
  SyntaxQuery query = SyntaxQuery::later_word;
  HalfCounts choosing;
  HalfCounts scored;

  HalfCounts& half_of(const PreparedSequence& sequence) { return sequence.chooses ? choosing : scored; }
  bool suffice(Index min_pairs) const {
    return choosing.pairs > 0 && scored.pairs > 0 && choosing.pairs + scored.pairs >= min_pairs;
  }
};

// The z that a normal variable exceeds in size with this probability.
double two_sided_z(double probability) {
  double low = 0;
  double high = 10;
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > probability ? low : high) = middle;
  }
  return low;
}

// Wilson's, which keeps its width at a share of 0 or 1.
std::pair<double, double> share_interval(double share, Index count, double z) {
  const double weight = z * z / count;
  const double middle = (share + weight / 2) / (1 + weight);
  const double margin = std::sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight);
  return {std::clamp(middle - margin, 0.0, share), std::clamp(middle + margin, share, 1.0)};
}

RelationScore concluded(const RelationCounts& counts, const std::vector<Head>& heads) {
  const auto& [name, query, choosing, scored] = counts;
  RelationScore relation{.relation = name,
                         .query = query,
                         .pairs = choosing.pairs + scored.pairs,
                         .offset = scored.offset,
                         .baseline = scored.baseline(),
                         .heads = heads,
                         .scored_pairs = scored.pairs};
  for (std::size_t head = 0; head < heads.size(); ++head) {
    relation.accuracy.push_back(scored.hits[head] / scored.pairs);
    // By the low end, so that a rare relation does not win by luck.
    const double low = share_interval(choosing.hits[head] / choosing.pairs, choosing.pairs, 1.96).first;
    relation.choosing_leads.push_back(low - choosing.baseline());
  }
  return relation;
}

// A RelationScore that was filled in by hand has no halves.
double choosing_lead(const RelationScore& relation, std::size_t head) {
  return relation.choosing_leads.empty() ? relation.accuracy.at(head) - relation.baseline
                                         : relation.choosing_leads.at(head);
}

// Turns dependencies into queries and keys, and counts each relation's offsets.
class PairCollector {
 public:
  PreparedSequence add(const ParsedSequence& sequence, Index context) {
    PreparedSequence prepared{
        std::span(sequence.tokens).first(std::min<std::size_t>(sequence.tokens.size(), context))};
    // The Thue-Morse sequence: as even as taking turns, but no period in the sentences lines up with it.
    prepared.chooses = std::popcount(sequences_++) % 2 == 1;
    if (!sequence.words.empty()) prepared.first_key = sequence.words.front().begin;
    for (const Dependency& dependency : sequence.dependencies) {
      const auto [earlier, later] = std::minmax(dependency.head, dependency.dependent);
      if (earlier < 0 || later >= std::ssize(sequence.words)) {
        throw InputError(fmt::format("a dependency joins words {} and {}, but its sequence has {}", earlier,
                                     later, sequence.words.size()));
      }
      const Range key = sequence.words[earlier];
      for (const SyntaxQuery kind : {SyntaxQuery::later_word, SyntaxQuery::predictor}) {
        // A word is known only at its last token, and predicted just before its first.
        const bool predicts = kind == SyntaxQuery::predictor;
        const Index query = (predicts ? sequence.words[later].begin : sequence.words[later].end) - 1;
        if (query < key.end || query >= std::ssize(prepared.tokens)) continue;
        const std::size_t relation = index_of(dependency.relation, kind);
        prepared.pairs.push_back({relation, query, key});
        count(relations_[relation].half_of(prepared), later - earlier - (predicts ? 1 : 0));
      }
    }
    return prepared;
  }

  std::vector<RelationCounts> relations() && { return std::move(relations_); }

 private:
  std::size_t index_of(const std::string& relation, SyntaxQuery query) {
    const auto [entry, added] = indices_.try_emplace({relation, query}, relations_.size());
    if (added) relations_.push_back({relation, query});
    return entry->second;
  }

  static void count(HalfCounts& half, Index offset) {
    ++half.pairs;
    const Index commonest = half.by_offset[half.offset];
    if (++half.by_offset[offset] > commonest) half.offset = offset;
  }

  std::vector<RelationCounts> relations_;
  std::map<std::pair<std::string, SyntaxQuery>, std::size_t> indices_;
  std::size_t sequences_ = 0;
};

// Adds one layer's hits to hits[first_head ...].
void count_hits(const detail::PatternPiece& piece, std::span<const PreparedSequence> batch,
                std::size_t first_head, std::vector<RelationCounts>& relations) {
  if (!piece.square) return;
  const Index heads = piece.values.size(1);
  const Index queries = piece.values.size(2);
  const Index keys = piece.values.size(3);
  const float* matrix = piece.values.values().data();
  for (const PreparedSequence& sequence : batch.subspan(piece.first_row, piece.values.size(0))) {
    for (Index head = 0; head < heads; ++head, matrix += queries * keys) {
      if (!piece.weights.empty() && piece.weights[head] == detail::Weights::negative) continue;
      for (const Pair& pair : sequence.pairs) {
        if (pair.query < piece.first_query || pair.query >= piece.first_query + queries) continue;
        const float* row = matrix + (pair.query - piece.first_query) * keys;
        const Index strongest = std::max_element(row + sequence.first_key, row + keys) - row;
        const bool hit = strongest >= pair.word.begin && strongest < pair.word.end && row[strongest] > 0;
        if (hit) ++relations[pair.relation].half_of(sequence).hits.at(first_head + head);
      }
    }
  }
}

// Sequences of one length go together, so that none needs padding.
std::vector<std::span<const PreparedSequence>> batches_of(std::vector<PreparedSequence>& sequences) {
  constexpr std::size_t most_tokens = 1024;
  std::stable_sort(sequences.begin(), sequences.end(),
                   [](auto& a, auto& b) { return a.tokens.size() > b.tokens.size(); });
  std::vector<std::span<const PreparedSequence>> batches;
  for (std::size_t begin = 0, end = 0; begin < sequences.size(); begin = end) {
    const std::size_t length = sequences[begin].tokens.size();
    do {
      ++end;
    } while (end < sequences.size() && sequences[end].tokens.size() == length &&
             (end - begin) * length < most_tokens);
    batches.emplace_back(&sequences[begin], end - begin);
  }
  return batches;
}

Tensor tokens_of(std::span<const PreparedSequence> batch) {
  std::vector<Token> tokens;
  for (const PreparedSequence& row : batch) tokens.insert(tokens.end(), row.tokens.begin(), row.tokens.end());
  return tensor({std::ssize(batch), std::ssize(batch.front().tokens)}, tokens);
}

}  // namespace

std::size_t RelationScore::best() const {
  const std::vector<double>& ranked = choosing_leads.empty() ? accuracy : choosing_leads;
  return std::ranges::max_element(ranked) - ranked.begin();
}

Score RelationScore::score(std::size_t index) const {
  const double value = accuracy.at(index);
  const auto [low, high] = share_interval(value, scored_pairs > 0 ? scored_pairs : pairs,
                                          two_sided_z(0.05 / comparisons));  // Bonferroni's correction
  const char* from = query == SyntaxQuery::predictor ? "predictor" : "later word";
  const Role role = detail::syntactic_role();
  return {role.name, value, baseline, low, high, fmt::format("{} from the {}", relation, from), role.rule};
}

std::vector<RelationScore> score_syntax(const ModelView& model, const std::vector<ParsedSequence>& sequences,
                                        Index min_pairs) {
  const detail::Inspecting inspecting(model);
  std::vector<Index> layers = detail::layers_with(model, &ModelView::AttentionSite::pattern);
  std::erase_if(layers, [&](Index layer) { return model.sites()[layer].cross; });
  if (layers.empty() || !detail::reads_any_tokens(model)) return {};

  PairCollector collector;
  std::vector<PreparedSequence> prepared;
  prepared.reserve(sequences.size());
  for (const ParsedSequence& sequence : sequences)
    prepared.push_back(collector.add(sequence, model.config().context));
  std::vector<RelationCounts> counts = std::move(collector).relations();
  for (PreparedSequence& sequence : prepared) {
    std::erase_if(sequence.pairs,
                  [&](const Pair& pair) { return !counts[pair.relation].suffice(min_pairs); });
  }
  std::erase_if(prepared, [](const PreparedSequence& sequence) { return sequence.pairs.empty(); });

  std::vector<Head> heads;
  std::vector<std::size_t> first_heads;  // of each layer
  for (const Index layer : layers) {
    first_heads.push_back(heads.size());
    for (Index head = 0; head < model.sites()[layer].heads; ++head) heads.push_back({layer, head});
  }
  for (RelationCounts& relation : counts)
    relation.choosing.hits = relation.scored.hits = std::vector<double>(heads.size());

  Work work("scoring syntax", std::ssize(prepared));
  for (const std::span<const PreparedSequence> batch : batches_of(prepared)) {
    detail::stream_patterns(model, {tokens_of(batch)}, layers,
                            [&](std::size_t i, const detail::PatternPiece& piece) {
                              count_hits(piece, batch, first_heads[i], counts);
                            });
    work.advance(std::ssize(batch));
  }

  std::vector<RelationScore> relations;
  for (const RelationCounts& relation : counts) {
    if (relation.suffice(min_pairs)) relations.push_back(concluded(relation, heads));
  }
  std::map<std::string, Index> frequency;
  for (RelationScore& relation : relations) {
    // Each head is tested on its best relation, and each relation on its best head.
    relation.comparisons = std::ssize(heads) + std::ssize(relations);
    frequency[relation.relation] = std::max(frequency[relation.relation], relation.pairs);
  }
  const auto rank = [&](const RelationScore& r) {
    return std::tuple(-frequency[r.relation], r.relation, r.query);
  };
  std::sort(relations.begin(), relations.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
  return relations;
}

void add_syntactic_scores(std::vector<HeadScores>& heads, const std::vector<RelationScore>& relations) {
  const Role role = detail::syntactic_role();
  for (HeadScores& head : heads) {
    Score best{.role = role.name, .rule = role.rule};
    double best_lead = -HUGE_VAL;
    const bool is_signed = std::ranges::count(head.scores, Score::Doubt::signed_weights, &Score::doubt) > 0;
    for (const RelationScore& relation : relations) {
      const auto found = std::find(relation.heads.begin(), relation.heads.end(), head.head);
      if (is_signed || found == relation.heads.end()) continue;
      const std::size_t index = found - relation.heads.begin();
      if (choosing_lead(relation, index) <= best_lead) continue;
      best_lead = choosing_lead(relation, index);
      best = relation.score(index);
    }
    std::erase_if(head.scores, [&](const Score& score) { return score.role == role.name; });
    head.scores.push_back(best);
    head.label = label_of(head.scores);
  }
}

}  // namespace headlight
