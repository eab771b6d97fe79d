// Comparison sorts spend most of their time on mispredicted branches. Nothing here branches on an order.
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/sort.h>
#include <headlight/autograd/kernels/targets.h>

#include <array>
#include <bit>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/sort.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

using Position = std::int32_t;

// A key is a signed integer that orders as its value does.
template <class Key>
constexpr Key last_key = std::numeric_limits<Key>::max();

// The two zeros tie, and so do all NaNs. The last vector is filled up with keys that sort last.
template <class T, class Key>
void make_keys(const T* values, Index count, bool descending, Key* keys) {
  const auto reversal = splat<Key>(descending ? -1 : 0);
  each_part<T>(count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    auto key = hn::BitCast(Tag<Key>(), part.load(values));
    if constexpr (std::is_floating_point_v<T>) {
      const auto magnitude = key & splat(last_key<Key>);
      const auto sign = hn::BroadcastSignBit(key);
      const auto is_past_infinity = magnitude > splat(std::bit_cast<Key>(infinity<T>));
      key = hn::IfThenElse(is_past_infinity, splat(last_key<Key>), (magnitude ^ sign) - sign);
    }
    store(part_of<Key>(part).padded(key ^ reversal, last_key<Key>), keys + part.first);
  });
}

// A key's rank is the number of smaller keys, plus that of earlier equal ones.
template <class Key>
void order_by_counting(const Key* keys, Index count, Position* order) {
  const Tag<Key> d;
  for (Index first = 0; first < count; first += lanes<Key>) {
    const Index end = std::min(first + lanes<Key>, count);
    const auto own = load(keys + first);
    auto rank = splat(static_cast<Key>(first));  // a mask's true lanes are -1
    for (Index i = 0; i < first; ++i) rank += hn::VecFromMask(d, own < splat(keys[i]));
    for (Index i = first; i < end; ++i) {
      const auto is_later = hn::Iota(d, 0) > splat(static_cast<Key>(i - first));
      rank -= hn::VecFromMask(d, hn::Or(splat(keys[i]) < own, hn::And(splat(keys[i]) == own, is_later)));
    }
    for (Index i = end; i < count; ++i) rank -= hn::VecFromMask(d, splat(keys[i]) < own);

    Key ranks[lanes<Key>];
    store(rank, ranks);
    for (Index i = first; i < end; ++i) order[ranks[i - first]] = static_cast<Position>(i);
  }
}

// A radix sort, from the lowest byte up. The bytes are even in number, so it ends in `order`.
template <class Key>
void order_by_bytes(const Key* keys, Index count, Position* order, Position* spare) {
  constexpr int bytes = sizeof(Key);
  const auto digit = [](Key key, int byte) {
    return static_cast<std::uint8_t>((key ^ std::numeric_limits<Key>::min()) >> 8 * byte);
  };
  std::array<Position, 256> places[bytes] = {};
  for (Index i = 0; i < count; ++i) {
    HEADLIGHT_UNROLL
    for (int byte = 0; byte < bytes; ++byte) ++places[byte][digit(keys[i], byte)];
  }
  std::iota(order, order + count, 0);
  HEADLIGHT_UNROLL
  for (int byte = 0; byte < bytes; ++byte, std::swap(order, spare)) {
    auto& next = places[byte];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for (Index i = 0; i < count; ++i) spare[next[digit(keys[order[i]], byte)]++] = order[i];
  }
}

// Finds the first positions of one line after another, in the same memory.
template <class Key>
class LineSorter {
 public:
  LineSorter(Index length, Index kept)
      : length_(length),
        kept_(kept),
        padded_(round_up(length, lanes<Key>)),
        groups_(groups_for(length, kept)),
        keys_(padded_ + groups_),
        positions_(2 * length),
        origins_(groups_ > 0 ? length : 0) {}

  template <class T>
  void sort(const T* values, bool descending, Position* out) {
    make_keys(values, length_, descending, keys_.data());
    if (groups_ == 0) {
      std::copy_n(order_of(keys_.data(), length_), kept_, out);
      return;
    }
    const Position* const order = order_of(keys_.data(), keep_up_to(upper_bound()));
    for (Index i = 0; i < kept_; ++i) out[i] = origins_[order[i]];
  }

 private:
  // None, if too many are kept for a bound to rule much out.
  static Index groups_for(Index length, Index kept) {
    const Index groups = round_up(2 * kept, lanes<Key>);
    return length >= 3 * groups ? groups : 0;
  }

  const Position* order_of(const Key* keys, Index count) {
    constexpr Index longest_counted = 24 * lanes<Key>;  // counting takes count² / lanes steps
    Position* const order = positions_.data();
    count <= longest_counted ? order_by_counting(keys, count, order)
                             : order_by_bytes(keys, count, order, order + length_);
    return order;
  }

  // No key that is kept is above the kept-th of the groups' smallest keys, and few others are below it.
  Key upper_bound() {
    const Key* const keys = keys_.data();
    Key* const smallest = keys_.data() + padded_;
    const Index groups = groups_;
    const Index padded = padded_;
    for (Index group = 0; group < groups; group += lanes<Key>) {
      auto least = load(keys + group);
      for (Index i = group + groups; i < padded; i += groups) least = hn::Min(least, load(keys + i));
      store(least, smallest + group);
    }
    return smallest[order_of(smallest, groups)[kept_ - 1]];
  }

  // Moves the keys that are not above the bound to the front, notes where they were, and counts them.
  Index keep_up_to(Key bound) {
    Position* const origins = origins_.data();
    Key* const keys = keys_.data();
    const Index length = length_;
    Index count = 0;
    for (Index first = 0; first < length; first += 64) {
      const Index width = std::min<Index>(length - first, 64);
      std::uint64_t above = 0;  // a bit for each key
      for (Index i = 0; i < width; i += lanes<Key>) {
        std::uint8_t bits[8] = {};
        hn::StoreMaskBits(Tag<Key>(), load(keys + first + i) > splat(bound), bits);
        above |= std::uint64_t(bits[0] | bits[1] << 8) << i;
      }
      for (std::uint64_t left = ~above & ~std::uint64_t{0} >> (64 - width); left != 0; left &= left - 1) {
        const Index position = first + std::countr_zero(left);
        origins[count] = static_cast<Position>(position);
        keys[count++] = keys[position];
      }
    }
    return count;
  }

  Index length_;
  Index kept_;
  Index padded_;
  Index groups_;                     // key i is in group i % groups_
  std::vector<Key> keys_;            // the line's, then each group's smallest
  std::vector<Position> positions_;  // an order, and the radix sort's spare one
  std::vector<Position> origins_;    // of the keys within the bound
};

template <class T>
void sort_lines(const T* values, Index lines, Index length, Index kept, bool descending, Position* out) {
  LineSorter<hwy::MakeSigned<T>> sorter(length, kept);
  for (Index line = 0; line < lines; ++line)
    sorter.sort(values + line * length, descending, out + line * kept);
}

}  // namespace

void sort_positions(const View& x, bool descending, const View& out) {
  if (out.count() == 0) return;
  const Index length = x.shape[-1];
  const Index kept = out.shape[-1];
  with_element(x.dtype, [&]<class T>(T) {
    parallel_ranges(x.rows(), length + 16 * kept, [&](Index begin, Index end) {
      sort_lines(x.as<T>() + begin * length, end - begin, length, kept, descending,
                 out.as<Position>() + begin * kept);
    });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(sort_positions);

void sort_positions(const View& x, bool descending, const View& out) {
  HEADLIGHT_DISPATCH(sort_positions)(x, descending, out);
}

}  // namespace headlight::kernels
#endif
