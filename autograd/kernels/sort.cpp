#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/sort.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

namespace headlight::kernels {
namespace {

// An unsigned number that orders as the value does. The two zeros tie, and so do all NaNs.
template <class T>
auto sort_key(T value) {
  using Key = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  constexpr Key sign_bit = Key{1} << (8 * sizeof(T) - 1);
  const auto bits = std::bit_cast<Key>(value);
  if constexpr (std::is_integral_v<T>) {
    return bits ^ sign_bit;
  } else {
    const Key magnitude = bits & ~sign_bit;
    const Key key = bits >= sign_bit ? sign_bit - magnitude : sign_bit + magnitude;
    return magnitude > std::bit_cast<Key>(std::numeric_limits<T>::infinity()) ? ~Key{0} : key;
  }
}

// A key, then the position that breaks ties. One word holds both where it can, and compares without a branch.
std::uint64_t sort_entry(std::uint32_t key, std::uint32_t position) {
  return std::uint64_t{key} << 32 | position;
}
std::pair<std::uint64_t, std::uint32_t> sort_entry(std::uint64_t key, std::uint32_t position) {
  return {key, position};
}
std::uint32_t position_in(std::uint64_t entry) { return static_cast<std::uint32_t>(entry); }
std::uint32_t position_in(std::pair<std::uint64_t, std::uint32_t> entry) { return entry.second; }

// Sorts the `kept` smallest entries to the front. When they are few, the smallest entries of 2 * kept groups
// give a bound that rules out nearly all the others, in two passes that have no branch to mispredict.
template <class Entry>
void sort_smallest(std::vector<Entry>& entries, Index kept, std::vector<Entry>& group_bests) {
  auto end = entries.end();
  if (const Index group = std::ssize(entries) / (2 * kept); group > 1) {
    group_bests.clear();
    for (auto first = entries.begin(); std::ssize(group_bests) < 2 * kept; first += group) {
      Entry best = *first;
      for (Index i = 1; i < group; ++i) best = std::min(best, first[i]);
      group_bests.push_back(best);
    }
    std::nth_element(group_bests.begin(), group_bests.begin() + (kept - 1), group_bests.end());
    const Entry bound = group_bests[kept - 1];
    end = entries.begin();
    for (const Entry& entry : entries) {
      *end = entry;  // over one that has been read, or over itself
      end += entry <= bound ? 1 : 0;
    }
  }
  if (end - entries.begin() > 2 * kept) {
    std::nth_element(entries.begin(), entries.begin() + kept, end);
    end = entries.begin() + kept;
  }
  std::sort(entries.begin(), end);
}

}  // namespace

void sort_positions(const View& x, int axis, bool descending, const View& out) {
  if (out.count() == 0) return;
  const detail::AroundAxis parts = detail::around_axis(x.shape, axis);
  const Index kept = out.shape[axis];
  with_element(x.dtype, [&]<class T>(T) {
    using Key = decltype(sort_key(T{}));
    using Entry = decltype(sort_entry(Key{}, 0));
    const Key reversal = descending ? ~Key{0} : 0;
    parallel_ranges(parts.outer * parts.inner, parts.size, [&](Index begin, Index end) {
      std::vector<Entry> entries(parts.size);
      std::vector<Entry> group_bests;
      for (Index line = begin; line < end; ++line) {
        const Index outer = line / parts.inner;
        const T* const values = x.as<T>() + outer * parts.size * parts.inner + line % parts.inner;
        std::uint32_t position = 0;
        for (Entry& entry : entries) {
          entry = sort_entry(sort_key(values[position * parts.inner]) ^ reversal, position);
          ++position;
        }
        sort_smallest(entries, kept, group_bests);
        auto* const positions = out.as<std::uint32_t>() + outer * kept * parts.inner + line % parts.inner;
        for (Index i = 0; i < kept; ++i) positions[i * parts.inner] = position_in(entries[i]);
      }
    });
  });
}

}  // namespace headlight::kernels
