#include <headlight/autograd/kernels/gather.h>
#include <headlight/autograd/kernels/walk.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <type_traits>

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

template <class T>
void add_row(const T* row, Index width, T* total) {
#pragma omp simd
  for (Index i = 0; i < width; ++i) total[i] += row[i];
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

// Threads split the columns, since any two rows may have the same index.
void scatter_add_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                      const View& out) {
  constexpr Index block = 64;
  const Index width = parts.inner;
  const Index blocks = divide_up(width, block);
  const Index count = indices.count();
  if (const SingleElements each{parts.outer}; width == 1) {
    return scatter(each.as_matrix(rows, count), 1, each.for_every_row(indices), true,
                   each.as_matrix(out, parts.size));
  }
  with_element(out.dtype, [&]<class Element>(Element) {
    using T = Wrapping<Element>;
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

Index count_nonzero(const View& x) {
  Index count = 0;
  with_element(x.dtype, [&]<class T>(T zero) {
    count = x.count() - std::count(x.as<T>(), x.as<T>() + x.count(), zero);
  });
  return count;
}

void list_nonzero(const View& x, const View& out) {
  auto* place = out.as<std::int32_t>();
  with_element(x.dtype, [&]<class T>(T) {
    for (Index i = 0, count = x.count(); i < count; ++i) {
      if (x.as<T>()[i] == 0) continue;
      Index rest = i;
      for (int axis = x.shape.rank() - 1; axis >= 0; rest /= x.shape[axis--]) {
        place[axis] = static_cast<std::int32_t>(rest % x.shape[axis]);
      }
      place += x.shape.rank();
    }
  });
}

}  // namespace headlight::kernels
