#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/reduce.h>
#include <headlight/autograd/kernels/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/reduce.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// As many lanes of T as a vector of Total has.
template <class T, class Total>
using TermTag = hn::Rebind<T, Tag<Total>>;

template <class Total, class V>
HWY_INLINE Vector<Total> widened(V terms) {
  if constexpr (std::is_same_v<V, Vector<Total>>) {
    return terms;
  } else {
    return hn::PromoteTo(Tag<Total>(), terms);
  }
}

template <class Total, class T>
Total sum_row(const T* row, Index length) {
  auto total = splat<Total>(0);
  each_part<T, TermTag<T, Total>>(length, [&](auto part) { total += widened<Total>(part.load(row)); });
  return sum_lanes(total);
}

template <class Total, class T>
void sum_columns(const T* rows, Index count, Index stride, Index width, Total* out) {
  each_part<Total>(width, [&]<bool Whole>(Part<Tag<Total>, Whole> part) {
    const Part<TermTag<T, Total>, Whole> terms{part.first, part.count};
    auto total = splat<Total>(0);
    for (Index row = 0; row < count; ++row) total += widened<Total>(terms.load(rows + row * stride));
    part.store(total, out);
  });
}

// Sums each run of `chunk` along the axis: [outer, size, inner] -> [outer, chunks, inner].
template <class T, class Total>
void sum_chunks(const T* x, detail::AroundAxis parts, Index chunk, Index chunks, Total* out) {
  constexpr Index block = 256;
  const Index blocks = divide_up(parts.inner, block);
  const Index cost = std::min(chunk, parts.size) * std::min(block, parts.inner);
  parallel_ranges(parts.outer * chunks * blocks, cost, [=](Index begin, Index end) {
    for (Index unit = begin; unit < end; ++unit) {
      const Index column = unit % blocks * block;
      const Index first = unit / blocks % chunks * chunk;
      const Index count = std::min(chunk, parts.size - first);
      const T* const from = x + (unit / blocks / chunks * parts.size + first) * parts.inner + column;
      if (parts.inner == 1) {
        out[unit] = sum_row<Total>(from, count);
      } else {
        sum_columns(from, count, parts.inner, std::min(block, parts.inner - column),
                    out + unit / blocks * parts.inner + column);
      }
    }
  });
}

template <class T>
void add_row(const T* row, Index width, T* total) {
  each_part<T>(width, [&](auto part) { part.store(part.load(total) + part.load(row), total); });
}

}  // namespace

// Chunk by chunk and then over the chunks, which also keeps rounding errors small.
void sum(const View& x, const detail::AroundAxis& parts, const View& out) {
  const Index chunk = parts.inner == 1 ? 1024 : 64;
  const Index chunks = std::max<Index>(divide_up(parts.size, chunk), 1);
  const Tensor partial = chunks > 1 ? empty({parts.outer, chunks, parts.inner}, out.dtype) : Tensor();
  const View target = chunks > 1 ? View(partial) : out;
  if (x.dtype == out.dtype) {
    with_element(x.dtype, [&]<class T>(T) { sum_chunks(x.as<T>(), parts, chunk, chunks, target.as<T>()); });
  } else {
    sum_chunks(x.as<float>(), parts, chunk, chunks, target.as<double>());
  }
  if (chunks > 1) HWY_NAMESPACE::sum(target, {parts.outer, chunks, parts.inner}, out);
}

// Threads split the columns, since any two rows may have the same index.
void scatter_add_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                      const View& out) {
  constexpr Index block = 64;
  const Index width = parts.inner;
  const Index blocks = divide_up(width, block);
  const Index count = indices.count();
  with_element(out.dtype, [&]<class T>(T) {
    parallel_ranges(parts.outer * blocks, block * count, [&](Index begin, Index end) {
      for (Index outer = begin / blocks; outer * blocks < end; ++outer) {
        const Index first = std::max<Index>(begin - outer * blocks, 0) * block;
        const Index columns = std::min((end - outer * blocks) * block, width) - first;
        const T* const from = rows.as<T>() + outer * count * width + first;
        T* const to = out.as<T>() + outer * parts.size * width + first;
        for (Index i = 0; i < count; ++i) {
          add_row(from + i * width, columns, to + indices.as<std::int32_t>()[i] * width);
        }
      }
    });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(sum);
HWY_EXPORT(scatter_add_rows);

void sum(const View& x, const detail::AroundAxis& parts, const View& out) {
  HEADLIGHT_DISPATCH(sum)(x, parts, out);
}

void scatter_add_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                      const View& out) {
  HEADLIGHT_DISPATCH(scatter_add_rows)(rows, parts, indices, out);
}

void find_extreme(const View& x, const detail::AroundAxis& parts, bool largest, const View& out) {
  with_element(x.dtype, [&]<class T>(T) {
    parallel_ranges(parts.outer * parts.inner, parts.size, [&](Index begin, Index end) {
      for (Index line = begin; line < end; ++line) {
        const T* const values =
            x.as<T>() + line / parts.inner * parts.size * parts.inner + line % parts.inner;
        Index best = 0;
        T extreme = values[0];
        for (Index i = 1; i < parts.size && !std::isnan(extreme); ++i) {
          const T value = values[i * parts.inner];
          if (largest ? value <= extreme : value >= extreme) continue;
          best = i;
          extreme = value;
        }
        out.as<std::int32_t>()[line] = static_cast<std::int32_t>(best);
      }
    });
  });
}

}  // namespace headlight::kernels
#endif
