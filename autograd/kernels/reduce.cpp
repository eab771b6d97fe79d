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

template <class T>
T sum_row(const T* row, Index length) {
  auto total = splat<T>(0);
  each_part<T>(length, [&](auto part) { total += part.load(row); });
  return sum_lanes(total);
}

template <class T>
void sum_columns(const T* rows, Index count, Index stride, Index width, T* out) {
  each_part<T>(width, [&](auto part) {
    auto total = splat<T>(0);
    for (Index row = 0; row < count; ++row) total += part.load(rows + row * stride);
    part.store(total, out);
  });
}

// Sums each run of `chunk` along the axis: [outer, size, inner] -> [outer, chunks, inner].
template <class T>
void sum_chunks(const T* x, detail::AroundAxis parts, Index chunk, Index chunks, T* out) {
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
        out[unit] = sum_row(from, count);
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
  const Tensor partial = chunks > 1 ? empty({parts.outer, chunks, parts.inner}, x.dtype) : Tensor();
  const View target = chunks > 1 ? View(partial) : out;
  with_element(x.dtype, [&]<class T>(T) { sum_chunks(x.as<T>(), parts, chunk, chunks, target.as<T>()); });
  if (chunks > 1) HWY_NAMESPACE::sum(target, {parts.outer, chunks, parts.inner}, out);
}

// Threads split the columns, since any two rows may have the same index.
void scatter_add_rows(const View& rows, const View& indices, const View& out) {
  constexpr Index block = 64;
  const Index width = out.shape[1];
  const Index count = indices.count();
  with_float(out.dtype, [&]<class T>(T) {
    parallel_ranges(divide_up(width, block), block * count, [&](Index begin, Index end) {
      const Index first = begin * block;
      for (Index i = 0; i < count; ++i) {
        add_row(rows.as<T>() + i * width + first, std::min(end * block, width) - first,
                out.as<T>() + indices.as<std::int32_t>()[i] * width + first);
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

void scatter_add_rows(const View& rows, const View& indices, const View& out) {
  HEADLIGHT_DISPATCH(scatter_add_rows)(rows, indices, out);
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
