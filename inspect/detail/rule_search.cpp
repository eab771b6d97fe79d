#include <headlight/autograd/host.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/inspect/detail/rule_search.h>

#include <algorithm>
#include <bit>
#include <map>

namespace headlight::detail {
namespace {

// What each part of a rule must add to the fit to be worth saying.
constexpr double condition_price = 0.02;
constexpr double detail_price = 0.004;  // of a pick or a marker

constexpr std::array all_picks = {RulePick::all, RulePick::first, RulePick::last, RulePick::largest,
                                  RulePick::smallest};
constexpr double work_per_key = 200;  // in the unit of budget.h

// A head that rests on the first position is searched a second time, on the rest of its attention alone.
// That has a faint haze over all the keys, so there a rule counts only for what it fits beyond chance.
constexpr double least_resting = 0.3;
constexpr double least_waking = 0.05;
constexpr double least_waking_fit = 0.1;
constexpr double least_lead_over_resting = 0.1;

constexpr std::size_t resting_fallback = 1;

// At a lower price, a fallback could do all the work behind a filter that does none.
double fallback_price(std::size_t fallback) {
  if (fallback == 0) return 0;
  return fallback == resting_fallback ? detail_price : condition_price;
}

using Filter = std::vector<std::size_t>;  // up to two of the conditions

// How much of the attention a filter's rules share, summed over the queries.
struct FilterSums {
  std::vector<float> shared;     // [pick, column]
  std::vector<float> by_chance;  // the same, if the picked keys were drawn at random
  std::vector<float> left_over;  // [fallback, column], on the queries where no key passes
  bool has_choice = false;       // somewhere, more than one does
  double work = 0;
};

struct Scored {
  double merit = 0;  // the fit, less the prices
  double fit = 0;
  Filter conditions;
  RulePick pick = RulePick::all;
  std::size_t fallback = 0;
};

// One head's attention, or the part of it that is not on the first position.
struct Column {
  Index head = 0;
  bool waking = false;
  double total = 0;
  std::vector<Scored> scored;
};

class LayerSearcher {
 public:
  LayerSearcher(const AttentionSample& sample, const RuleLanguage& language)
      : sample_(sample), language_(language), queries_(sample.queries) {
    make_columns();
    for (const RuleCondition& family : language.exact) add_best_of(family);
    conditions_.insert(conditions_.end(), language.conditions.begin(), language.conditions.end());
    std::stable_partition(conditions_.begin(), conditions_.end(),
                          [](auto& each) { return each.kind == RuleKind::own; });
    mark_keys();
    score_fallbacks();
  }

  LayerSearch run(double budget) {
    LayerSearch result;
    Work work("searching for rules", std::ssize(conditions_));
    score({}, sums_of(Filter{}), {});
    std::vector<Filter> singles(conditions_.size());
    for (std::size_t i = 0; i < singles.size(); ++i) singles[i] = {i};
    std::vector<std::vector<double>> single_merits;
    for (const FilterSums& sums : sums_of_each(singles))
      single_merits.push_back(score(singles[single_merits.size()], sums, {}));

    for (std::size_t i = 0; i < conditions_.size() && !result.cut_short; ++i, work.advance()) {
      const std::vector<Filter> pairs = pairs_from(i);
      const std::vector<FilterSums> sums = sums_of_each(pairs);
      for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
        result.cut_short = work_ > budget;
        if (result.cut_short) break;
        std::vector<double> to_beat = single_merits[i];
        std::ranges::transform(to_beat, single_merits[pairs[pair].back()], to_beat.begin(), std::ranges::max);
        score(pairs[pair], sums[pair], to_beat);
      }
    }
    for (Column& column : columns_) std::ranges::stable_sort(column.scored, std::greater(), &Scored::merit);
    for (Index head = 0; head < sample_.heads; ++head) result.candidates.push_back(candidates(head));
    return result;
  }

 private:
  Index width() const { return std::ssize(columns_); }

  static bool go_together(RuleKind a, RuleKind b) {
    if (is_about_query(a) || is_about_query(b)) return is_about_query(a) != is_about_query(b);
    if (a == RuleKind::above && b == RuleKind::below) return false;
    return !is_exact(a) && !is_exact(b);
  }

  std::vector<Filter> pairs_from(std::size_t first) const {
    std::vector<Filter> pairs;
    for (std::size_t second = first + 1; second < conditions_.size(); ++second) {
      if (go_together(conditions_[first].kind, conditions_[second].kind)) pairs.push_back({first, second});
    }
    return pairs;
  }

  double share_on_first(Index head) const {
    double first = 0;
    double total = 0;
    for (std::size_t i = 0; i < queries_.size(); ++i) {
      if (queries_[i].first == 0) first += sample_.attention[i][head];
      for (Index key = 0; key < queries_[i].keys(); ++key)
        total += sample_.attention[i][key * sample_.heads + head];
    }
    return total > 0 ? first / total : 0;
  }

  void make_columns() {
    for (Index head = 0; head < sample_.heads; ++head) columns_.push_back({head});
    for (Index head = 0; head < sample_.heads; ++head) {
      const double resting = share_on_first(head);
      if (resting >= least_resting && resting <= 1 - least_waking) columns_.push_back({head, true});
    }
    masses_.resize(queries_.size() * width());
    for (std::size_t i = 0; i < queries_.size(); ++i) {
      std::vector<float>& attention = attention_.emplace_back(queries_[i].keys() * width());
      for (Index c = 0; c < width(); ++c) {
        for (Index key = columns_[c].waking && queries_[i].first == 0 ? 1 : 0; key < queries_[i].keys();
             ++key) {
          attention[key * width() + c] = sample_.attention[i][key * sample_.heads + columns_[c].head];
          masses_[i * width() + c] += attention[key * width() + c];
        }
        columns_[c].total += masses_[i * width() + c];
      }
    }
  }

  // Adds the two values of `a` on which each column has most attention.
  void add_best_of(RuleCondition family) {
    Index reach = 0;
    for (const RuleQuery& query : queries_) reach = std::max(reach, 2 * std::ssize(query.row->tokens));
    std::vector<float> totals((2 * reach + 1) * width());  // [a + reach, column]
    for (std::size_t i = 0; i < queries_.size(); ++i) {
      const std::optional<KeyLine> line = key_line(family.kind, family.marker, queries_[i]);
      for (Index key = 0; line && key < queries_[i].keys(); ++key) {
        const Index a = (queries_[i].first + key - line->origin) * line->sign;
        for (Index c = 0; c < width(); ++c)
          totals[(a + reach) * width() + c] += attention_[i][key * width() + c];
      }
    }
    std::set<Index> chosen;
    for (Index c = 0; c < width(); ++c) {
      for (int rank = 0; rank < 2; ++rank) {
        Index best = 0;
        for (Index a = 0; a <= 2 * reach; ++a)
          best = totals[a * width() + c] > totals[best * width() + c] ? a : best;
        if (totals[best * width() + c] > 0.05 * columns_[c].total) chosen.insert(best - reach);
        totals[best * width() + c] = 0;
      }
    }
    for (const Index a : chosen) {
      family.a = a;
      conditions_.push_back(family);
    }
  }

  void mark_keys() {
    first_words_ = {0};
    for (const RuleQuery& query : queries_)
      first_words_.push_back(first_words_.back() + (query.keys() + 63) / 64);
    for (const RuleCondition& condition : conditions_) {
      std::vector<std::uint64_t>& words = passing_.emplace_back(first_words_.back());
      for (std::size_t i = 0; i < queries_.size(); ++i) {
        visible_keys(queries_[i], keys_);
        filter_keys(condition, language_.unordered, queries_[i], keys_);
        for (const Index key : keys_) {
          const Index bit = key - queries_[i].first;
          words[first_words_[i] + bit / 64] |= std::uint64_t{1} << (bit % 64);
        }
      }
    }
  }

  // Adds to each column's sum the attention that it shares with an even spread over the keys.
  void add_shared(std::size_t i, std::span<const Index> keys, float* sums) const {
    const float each = 1.0F / static_cast<float>(keys.size());
    const Index columns = width();
    const float* masses = &masses_[i * columns];
    const float* real = attention_[i].data();
    const Index first = queries_[i].first;
    for (Index c = 0; c < columns; ++c) {
      const float even = masses[c] * each;
      float sum = sums[c];
      for (const Index key : keys) sum += std::min(real[(key - first) * columns + c], even);
      sums[c] = sum;
    }
  }

  void score_fallbacks() {
    const Index cells = std::ssize(language_.fallbacks) * width();
    fallback_fits_.resize(queries_.size() * cells);
    fallback_totals_.resize(cells);
    for (std::size_t i = 0; i < queries_.size(); ++i) {
      for (std::size_t f = 0; f < language_.fallbacks.size(); ++f) {
        clause_keys(language_.fallbacks[f], language_.unordered, queries_[i], keys_);
        if (keys_.empty()) visible_keys(queries_[i], keys_);
        add_shared(i, keys_, &fallback_fits_[i * cells + f * width()]);
      }
      for (Index cell = 0; cell < cells; ++cell) fallback_totals_[cell] += fallback_fits_[i * cells + cell];
    }
  }

  void find_passing_keys(const Filter& filter, std::size_t i, std::vector<Index>& keys) const {
    if (filter.empty()) return visible_keys(queries_[i], keys);
    keys.clear();
    for (Index word = first_words_[i]; word < first_words_[i + 1]; ++word) {
      const Index first = queries_[i].first + 64 * (word - first_words_[i]);
      for (auto bits = passing_[filter.front()][word] & passing_[filter.back()][word]; bits != 0;
           bits &= bits - 1)
        keys.push_back(first + std::countr_zero(bits));
    }
  }

  void add_pick(std::size_t i, std::span<const Index> picked, std::size_t pick, FilterSums& sums) const {
    const Index columns = width();
    add_shared(i, picked, &sums.shared[pick * columns]);
    const float part = static_cast<float>(picked.size()) / static_cast<float>(queries_[i].keys());
    for (Index c = sample_.heads; c < columns; ++c)
      sums.by_chance[pick * columns + c] += part * masses_[i * columns + c];
  }

  FilterSums sums_of(const Filter& filter) const {
    const std::vector<float> nothing(all_picks.size() * width());
    FilterSums sums{.shared = nothing, .by_chance = nothing, .left_over = fallback_totals_};
    std::vector<Index> keys;
    std::vector<Index> room;
    for (std::size_t i = 0; i < queries_.size(); ++i) {
      find_passing_keys(filter, i, keys);
      sums.work += work_per_key * static_cast<double>(keys.size() + 1);
      if (keys.empty()) continue;
      sums.has_choice = sums.has_choice || keys.size() > 1;
      for (std::size_t p = 0; p < all_picks.size(); ++p)
        add_pick(i, picked_keys(all_picks[p], language_.unordered, queries_[i], keys, room), p, sums);
      const std::span<float> left_over = sums.left_over;
      const float* covered = &fallback_fits_[i * left_over.size()];
      for (std::size_t cell = 0; cell < left_over.size(); ++cell) left_over[cell] -= covered[cell];
    }
    return sums;
  }

  // A user's conditions have been asked already, so no code of theirs runs on another thread.
  std::vector<FilterSums> sums_of_each(const std::vector<Filter>& filters) const {
    std::vector<FilterSums> sums(filters.size());
    kernels::parallel_for(std::ssize(filters), [&](Index i) { sums[i] = sums_of(filters[i]); });
    return sums;
  }

  // Scores a filter with every pick, and keeps the rules that beat their simpler forms. Returns the merits,
  // which like `to_beat` are [pick, column].
  std::vector<double> score(const Filter& filter, const FilterSums& sums,
                            const std::vector<double>& to_beat) {
    const auto& [shared, by_chance, left_over, has_choice, work] = sums;
    work_ += work;
    double price = 0;
    for (const std::size_t index : filter)
      price += condition_price + (conditions_[index].marker_text.empty() ? 0 : detail_price);
    std::vector<double> merits(shared.size());
    for (Index c = 0; c < width(); ++c) {
      Column& column = columns_[c];
      const double total = std::max(column.total, 1e-9);
      const std::size_t fallback = column.waking ? resting_fallback : best_fallback(left_over, c, total);
      for (std::size_t p = 0; p < all_picks.size(); ++p) {
        const std::size_t cell = p * width() + c;
        const double fit =
            (shared[cell] + (column.waking ? -by_chance[cell] : left_over[fallback * width() + c])) / total;
        // Without a filter, a pick does the work of one.
        const double pick_price = p == 0 ? 0 : detail_price + (filter.empty() ? condition_price : 0);
        merits[cell] = fit - price - pick_price - fallback_price(fallback);
        if ((p == 0 || has_choice) && (to_beat.empty() || merits[cell] > to_beat[cell]))
          column.scored.push_back({merits[cell], fit, filter, all_picks[p], fallback});
      }
    }
    return merits;
  }

  std::size_t best_fallback(const std::vector<float>& fits, Index column, double total) const {
    const auto merit = [&](std::size_t f) { return fits[f * width() + column] / total - fallback_price(f); };
    std::size_t best = 0;
    for (std::size_t f = 1; f < language_.fallbacks.size(); ++f) best = merit(f) > merit(best) ? f : best;
    return best;
  }

  AttentionRule rule_of(const Column& column, const Scored& scored) {
    AttentionRule rule{.main = {.pick = scored.pick},
                       .otherwise = language_.fallbacks[scored.fallback],
                       .unordered = language_.unordered};
    for (const std::size_t index : scored.conditions) rule.main.conditions.push_back(conditions_[index]);
    if (!column.waking) return rule;

    double on_picked = 0;
    double on_first = 0;
    for (std::size_t i = 0; i < queries_.size(); ++i) {
      find_passing_keys(scored.conditions, i, keys_);
      pick_keys(scored.pick, language_.unordered, queries_[i], keys_);
      for (const Index key : keys_)
        on_picked += attention_[i][(key - queries_[i].first) * width() + (&column - columns_.data())];
      if (!keys_.empty() && queries_[i].first == 0) on_first += sample_.attention[i][column.head];
    }
    if (on_first > 0.1 * (on_picked + on_first)) rule.share = on_picked / (on_picked + on_first);
    return rule;
  }

  bool are_alike(const AttentionRule& a, const AttentionRule& b) const {
    constexpr std::size_t most_queries = 128;
    double shared = 0;
    double count = 0;
    std::vector<float> of_a;
    std::vector<float> of_b;
    for (std::size_t i = 0; i < queries_.size(); i += queries_.size() / most_queries + 1, ++count) {
      rule_weights(a, queries_[i], of_a);
      rule_weights(b, queries_[i], of_b);
      for (std::size_t key = 0; key < of_a.size(); ++key) shared += std::min(of_a[key], of_b[key]);
    }
    return shared >= 0.9 * count;
  }

  std::vector<AttentionRule> candidates(Index head) {
    constexpr std::size_t most_candidates = 8;
    constexpr std::size_t most_looked_at = 40;
    const Column& whole = columns_[head];
    const double best_fit = whole.scored.front().fit;
    std::vector<AttentionRule> rules = {rule_of(whole, whole.scored.front())};
    for (const Column& column : columns_) {
      if (column.head != head || !column.waking || column.scored.front().fit < least_waking_fit) continue;
      const bool only_rests = best_fit < share_on_first(head) + least_lead_over_resting;
      rules.insert(only_rests ? rules.begin() : rules.end(), rule_of(column, column.scored.front()));
    }
    for (std::size_t i = 1; i < std::min(most_looked_at, whole.scored.size()); ++i) {
      if (rules.size() == most_candidates || whole.scored[i].fit < best_fit / 2) break;
      AttentionRule rival = rule_of(whole, whole.scored[i]);
      if (std::ranges::none_of(rules, [&](const AttentionRule& rule) { return are_alike(rule, rival); }))
        rules.push_back(std::move(rival));
    }
    return rules;
  }

  const AttentionSample& sample_;
  const RuleLanguage& language_;
  const std::vector<RuleQuery>& queries_;

  std::vector<Column> columns_;
  std::vector<std::vector<float>> attention_;  // for each query, [key, column]
  std::vector<float> masses_;                  // [query, column]

  std::vector<RuleCondition> conditions_;
  std::vector<std::vector<std::uint64_t>> passing_;  // for each condition, a bit for each query's keys
  std::vector<Index> first_words_;                   // of each query there

  std::vector<float> fallback_fits_;    // [query, fallback, column]
  std::vector<float> fallback_totals_;  // [fallback, column]

  std::vector<Index> keys_;
  double work_ = 0;
};

}  // namespace

LayerSearch search_layer(const AttentionSample& sample, const RuleLanguage& language, double budget) {
  return LayerSearcher(sample, language).run(budget);
}

}  // namespace headlight::detail
