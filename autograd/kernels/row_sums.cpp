#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/row_sums.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/runtime.h>

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/row_sums.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// Any two terms may have the same index, so threads share out the output's rows, by their low bits. A row
// gets its terms in order, however many shares there are.
class Shares {
 public:
  Shares(const View& indices, Index width, Index threads)
      : indices_(indices.as<std::int32_t>(), indices.count()) {
    // Every share reads all the indices, which only rows of some width repay.
    const Index useful = std::min({threads, indices.count() * width / elements_per_piece, width / 16});
    count_ = static_cast<Index>(std::bit_floor<std::size_t>(std::max<Index>(useful, 1)));
  }

  Index count() const { return count_; }

  // Calls add(term, its index, a term that comes soon). Terms are listed a stretch at a time, without a
  // branch that would be mispredicted.
  template <class F>
  HWY_INLINE void each_term(Index share, const F& add) const {
    constexpr Index stretch = 1024;
    for (Index first = 0; first < std::ssize(indices_); first += stretch) {
      Index terms[stretch];
      Index found = 0;
      for (Index i = first; i < std::min(first + stretch, std::ssize(indices_)); ++i) {
        terms[found] = i;
        found += (indices_[i] & (count_ - 1)) == share ? 1 : 0;
      }
      for (Index i = 0; i < found; ++i) add(terms[i], indices_[terms[i]], terms[std::min(i + 4, found - 1)]);
    }
  }

 private:
  std::span<const std::int32_t> indices_;
  Index count_;
};

template <class T>
void add_share(const Shares& shares, Index share, const T* rows, Index width, T* out) {
  shares.each_term(share, [=](Index term, Index index, Index soon) HEADLIGHT_INLINE_LAMBDA {
    T* const total = out + index * width;
    each_part<T>(width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      __builtin_prefetch(rows + soon * width + part.first);
      part.store(part.load(total) + part.load(rows + term * width), total);
    });
  });
}

template <class T>
struct BagsOf {
  explicit BagsOf(const Bags& bags)
      : table(bags.table.as<T>()),
        indices(bags.indices.as<std::int32_t>()),
        weights(bags.weights.as<T>()),
        width(bags.table.shape[1]),
        size(bags.indices.shape[-1]) {}

  const T* row(Index term) const { return table + indices[term] * width; }

  const T* table;
  const std::int32_t* indices;
  const T* weights;
  Index width;
  Index size;  // of a bag
};

template <class T>
HWY_INLINE void add_multiple(T weight, const T* row, Index width, T* total) {
  each_part<T>(width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
    part.store(hn::MulAdd(splat(weight), part.load(row), part.load(total)), total);
  });
}

template <class T>
void sum_range(BagsOf<T> bags, Index begin, Index end, T* out) {
  for (Index bag = begin; bag < end; ++bag) {
    each_part<T>(bags.width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      auto sum = splat<T>(0);
      for (Index term = bag * bags.size; term < (bag + 1) * bags.size; ++term)
        sum = hn::MulAdd(splat(bags.weights[term]), part.load(bags.row(term)), sum);
      part.store(sum, out + bag * bags.width);
    });
  }
}

template <class T>
void dot_range(BagsOf<T> bags, const T* upstream, Index begin, Index end, T* out) {
  for (Index bag = begin; bag < end; ++bag) {
    for (Index term = bag * bags.size; term < (bag + 1) * bags.size; ++term) {
      auto sum = splat<T>(0);
      each_part<T>(bags.width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
        sum = hn::MulAdd(part.load(upstream + bag * bags.width), part.load(bags.row(term)), sum);
      });
      out[term] = sum_lanes(sum);
    }
  }
}

template <class T>
void add_weighted_share(const Shares& shares, Index share, BagsOf<T> bags, const T* upstream, T* total) {
  shares.each_term(share, [=](Index term, Index index, Index /*soon*/) HEADLIGHT_INLINE_LAMBDA {
    add_multiple(bags.weights[term], upstream + term / bags.size * bags.width, bags.width,
                 total + index * bags.width);
  });
}

}  // namespace

void scatter_add_wide_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                           const View& out) {
  const Index terms = indices.count() * parts.inner;  // for each outer position
  const Shares shares(indices, parts.inner, divide_up(threads(), parts.outer));
  with_element(out.dtype, [&]<class T>(T) {
    parallel_ranges(parts.outer * shares.count(), terms / shares.count(), [&](Index begin, Index end) {
      for (Index piece = begin; piece < end; ++piece) {
        const Index outer = piece / shares.count();
        add_share(shares, piece % shares.count(), rows.as<T>() + outer * terms, parts.inner,
                  out.as<T>() + outer * parts.size * parts.inner);
      }
    });
  });
}

void sum_bags(const Bags& bags, const View& out) {
  with_float(out.dtype, [&]<class T>(T) {
    const BagsOf<T> typed(bags);
    parallel_ranges(out.shape.without(-1).count(), typed.size * typed.width,
                    [&](Index begin, Index end) { sum_range(typed, begin, end, out.as<T>()); });
  });
}

void bag_weight_gradient(const Bags& bags, const View& upstream, const View& out) {
  with_float(out.dtype, [&]<class T>(T) {
    const BagsOf<T> typed(bags);
    parallel_ranges(out.shape.without(-1).count(), typed.size * typed.width, [&](Index begin, Index end) {
      dot_range<T>(typed, upstream.as<T>(), begin, end, out.as<T>());
    });
  });
}

void add_bag_table_gradient(const Bags& bags, const View& upstream, const View& total) {
  const Shares shares(bags.indices, bags.table.shape[1], threads());
  with_float(total.dtype, [&]<class T>(T) {
    parallel_for(shares.count(), [&](Index share) {
      add_weighted_share<T>(shares, share, BagsOf<T>(bags), upstream.as<T>(), total.as<T>());
    });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(scatter_add_wide_rows);
HWY_EXPORT(sum_bags);
HWY_EXPORT(bag_weight_gradient);
HWY_EXPORT(add_bag_table_gradient);

void scatter_add_wide_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                           const View& out) {
  HEADLIGHT_DISPATCH(scatter_add_wide_rows)(rows, parts, indices, out);
}
void sum_bags(const Bags& bags, const View& out) { HEADLIGHT_DISPATCH(sum_bags)(bags, out); }
void bag_weight_gradient(const Bags& bags, const View& upstream, const View& out) {
  HEADLIGHT_DISPATCH(bag_weight_gradient)(bags, upstream, out);
}
void add_bag_table_gradient(const Bags& bags, const View& upstream, const View& total) {
  HEADLIGHT_DISPATCH(add_bag_table_gradient)(bags, upstream, total);
}

}  // namespace headlight::kernels
#endif
