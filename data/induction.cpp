#include <headlight/data/tasks.h>

#include <headlight/autograd/pool.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {

Task induction_task(const InductionOptions& options) {
  const Index vocabulary = options.vocabulary;
  const Index context = options.context;
  if (vocabulary < 3 || context < 4) {
    throw InputError(fmt::format(
        "the induction task needs a vocabulary of at least 3 and a context of at least 4, but got {} and {}",
        vocabulary, context));
  }
  const Index longest = options.max_period != 0 ? options.max_period : std::min(context / 2, vocabulary - 1);
  const Index shortest =
      options.min_period != 0 ? options.min_period : std::min(longest, std::max<Index>(longest / 4, 2));
  if (const Index limit = std::min(context - 2, vocabulary - 1);
      shortest < 1 || shortest > longest || longest > limit) {
    throw InputError(fmt::format(
        "the induction task's periods run from {} to {}, but with this context and vocabulary they must rise "
        "within 1 to {}",
        shortest, longest, limit));
  }

  const auto draw = [=](Random& random, Sequence row) {
    const Index period = shortest + random.below(longest - shortest + 1);
    detail::PoolVector<char> used(vocabulary);
    for (Index i = 1; i <= period; ++i) {
      do {
        row.tokens[i] = static_cast<Token>(1 + random.below(vocabulary - 1));
      } while (used[row.tokens[i]]);
      used[row.tokens[i]] = 1;
    }
    for (Index i = 0; i < context; ++i) {
      row.targets[i] = row.tokens[1 + i % period];
      if (i > period) row.tokens[i] = row.targets[i - 1];
      row.answerable[i] = i > period;  // only a token that has been seen before says what comes next
    }
  };
  return {{.name = "induction", .vocabulary = vocabulary, .context = context, .bos = 0}, draw};
}

}  // namespace headlight
