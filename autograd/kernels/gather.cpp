#include <headlight/autograd/kernels/gather.h>
#include <headlight/autograd/kernels/row_sums.h>
#include <headlight/autograd/kernels/walk.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <vector>

namespace headlight::kernels {
namespace {

template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>;

// The planes are the output, the indices and the starts of x's lines.
template <class T>
void gather_block(const Block block, Index step) {
  const auto& [out, indices, starts, unused] = block.planes;
  for (Index row = 0; row < block.rows; ++row) {
    T* const to = out.row<T>(row);
    const std::int32_t* const picks = indices.row<std::int32_t>(row);
    const T* const from = starts.row<T>(row);
#pragma GCC unroll 4
    for (Index i = 0; i < block.width; ++i) {
      to[i * out.stride] = from[i * starts.stride + picks[i * indices.stride] * step];
    }
  }
}

// The planes are the indices, the values and the starts of the output's lines. Each line's writes go in
// order.
template <class T, bool Adds>
void scatter_block(const Block block, Index step) {
  const auto& [indices, values, starts, unused] = block.planes;
  for (Index row = 0; row < block.rows; ++row) {
    const std::int32_t* const picks = indices.row<std::int32_t>(row);
    const T* const from = values.row<T>(row);
    T* const to = starts.row<T>(row);
#pragma GCC unroll 4
    for (Index i = 0; i < block.width; ++i) {
      T& target = to[i * starts.stride + picks[i * indices.stride] * step];
      target = Adds ? target + from[i * values.stride] : from[i * values.stride];
    }
  }
}

// By its bits, since a comparison inside a kernel takes a denormal for 0.
template <class T>
bool is_nonzero(T value) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  return std::bit_cast<Bits>(value) << (std::is_integral_v<T> ? 0 : 1) != 0;
}

// Collects a stretch of a row's columns at a time, without a branch that would be mispredicted.
template <class T>
void list_range(const T* x, const Shape& shape, Index begin, Index end, std::int32_t* out) {
  constexpr Index stretch = 1024;
  const int rank = shape.rank();
  while (begin < end) {
    const Index first = begin % shape[-1];
    const Index count = std::min({stretch, shape[-1] - first, end - begin});
    std::int32_t columns[stretch];
    Index found = 0;
    for (Index i = 0; i < count; ++i) {
      columns[found] = static_cast<std::int32_t>(first + i);
      found += is_nonzero(x[begin + i]) ? 1 : 0;
    }
    for (Index i = 0; i < found; ++i) out[i * rank + rank - 1] = columns[i];
    Index rest = begin / shape[-1];
    for (int axis = rank - 2; axis >= 0; rest /= shape[axis--]) {
      const auto position = static_cast<std::int32_t>(rest % shape[axis]);
      for (Index i = 0; i < found; ++i) out[i * rank + axis] = position;
    }
    out += found * rank;
    begin += count;
  }
}

// Slices of one element are not worth a call each, so they go as a gather or a scatter on [outer, size].
struct SingleElements {
  View as_matrix(const View& x, Index width) const { return {x.data, x.dtype, {outer, width}, {width, 1}}; }
  View for_every_row(const View& indices) const {
    return {indices.data, indices.dtype, {outer, indices.count()}, {0, 1}};
  }

  Index outer;
};

}  // namespace

void gather(const View& x, int axis, const View& indices, const View& out) {
  const View starts(x.data, x.dtype, x.shape.with(axis, 1), x.strides);
  with_element(x.dtype, [&]<class T>(T) {
    walk_blocks({out, indices, starts}, [&](const Block& block) { gather_block<T>(block, x.strides[axis]); });
  });
}

void scatter(const View& values, int axis, const View& indices, bool adds, const View& out) {
  const Index picks = indices.shape[axis];
  const View starts(out.data, out.dtype, indices.shape, out.strides.with(axis, 0));
  const Chunks whole_lines{axis, out.strides[axis] == 1 && picks >= narrowest_row, picks};
  with_element(out.dtype, [&]<class T>(T) {
    const auto kernel = adds ? scatter_block<Wrapping<T>, true> : scatter_block<Wrapping<T>, false>;
    walk_chunks({indices, values, starts}, whole_lines,
                [&](const Block& block) { kernel(block, out.strides[axis]); });
  });
}

void gather_rows(const View& x, const detail::AroundAxis& parts, const View& indices, const View& out) {
  const Index picks = indices.count();
  if (const SingleElements each{parts.outer}; parts.inner == 1) {
    return gather(each.as_matrix(x, parts.size), 1, each.for_every_row(indices), each.as_matrix(out, picks));
  }
  const Index row_bytes = parts.inner * detail::element_bytes(x.dtype);
  parallel_ranges(parts.outer * picks, parts.inner, [&](Index begin, Index end) {
    for (Index outer = begin / picks; outer * picks < end; ++outer) {
      const char* const table = x.as<char>() + outer * parts.size * row_bytes;
      const Index first = outer * picks;
      for (Index i = std::max(begin, first); i < std::min(end, first + picks); ++i) {
        std::memcpy(out.as<char>() + i * row_bytes, table + indices.as<std::int32_t>()[i - first] * row_bytes,
                    row_bytes);
      }
    }
  });
}

void scatter_add_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                      const View& out) {
  if (rows.count() == 0) return;
  if (parts.inner > 1) return scatter_add_wide_rows(rows, parts, indices, out);
  const SingleElements each{parts.outer};
  scatter(each.as_matrix(rows, indices.count()), 1, each.for_every_row(indices), true,
          each.as_matrix(out, parts.size));
}

std::optional<Index> find_outside(const View& indices, Index lowest, Index limit) {
  const std::span all(indices.as<std::int32_t>(), indices.count());
  const auto low = static_cast<std::int32_t>(lowest);
  const auto high = static_cast<std::int32_t>(std::min<Index>(limit - 1, INT32_MAX));
  std::atomic<bool> found = false;
  parallel_ranges(std::ssize(all), 1, [&](Index begin, Index end) {
    int outside = 0;
#pragma omp simd reduction(| : outside)
    for (Index i = begin; i < end; ++i)
      outside |= static_cast<int>(all[i] < low) | static_cast<int>(all[i] > high);
    if (outside != 0) found = true;
  });
  if (!found) return std::nullopt;
  return *std::ranges::find_if(all, [&](std::int32_t index) { return index < low || index > high; });
}

Index count_not_negative(const View& indices) {
  const auto* const first = indices.as<std::int32_t>();
  return std::count_if(first, first + indices.count(), [](std::int32_t index) { return index >= 0; });
}

// Each piece counts first, which tells the later ones where to write.
Tensor list_nonzero(const View& x) {
  const Index pieces = divide_up(x.count(), elements_per_piece);
  std::vector<Index> starts(pieces + 1);
  Tensor places;
  with_element(x.dtype, [&]<class T>(T) {
    parallel_ranges(x.count(), 1, [&](Index begin, Index end) {
      starts[begin / elements_per_piece + 1] =
          std::count_if(x.as<T>() + begin, x.as<T>() + end, [](T each) { return is_nonzero(each); });
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    places = empty({starts.back(), x.shape.rank()}, DType::i32);
    if (places.count() == 0) return;
    std::int32_t* const out = View(places).as<std::int32_t>();
    parallel_ranges(x.count(), 1, [&](Index begin, Index end) {
      list_range(x.as<T>(), x.shape, begin, end, out + starts[begin / elements_per_piece] * x.shape.rank());
    });
  });
  return places;
}

}  // namespace headlight::kernels
