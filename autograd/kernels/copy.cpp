#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/walk.h>

#include <cmath>
#include <cstring>
#include <limits>

namespace headlight::kernels {
namespace {

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    using Limits = std::numeric_limits<To>;
    return std::isnan(value) ? 0 : static_cast<To>(std::clamp<double>(value, Limits::min(), Limits::max()));
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void copy_run(const Run& run) {
  To* const to = run.at<To>(0);
  const From* const from = run.at<From>(1);
  if (std::is_same_v<To, From> && run.stride[0] == 1 && run.stride[1] == 1) {
    std::memcpy(to, from, run.count * sizeof(To));
  } else if (run.stride[0] == 1 && run.stride[1] == 0) {
    const To value = convert<To>(*from);
    if (value == 0 && !std::signbit(value)) {
      std::memset(to, 0, run.count * sizeof(To));
    } else {
      std::fill_n(to, run.count, value);
    }
  } else {
    for (Index i = 0; i < run.count; ++i) to[i * run.stride[0]] = convert<To>(from[i * run.stride[1]]);
  }
}

// Calls pair(position in the indices, position in the indexed tensor), in parallel over the outer axes.
template <class F>
void each_indexed(const Shape& indexed, int axis, const View& indices, const F& pair) {
  const detail::AroundAxis picks = detail::around_axis(indices.shape, axis);
  parallel_ranges(picks.outer, picks.size * picks.inner, [&](Index begin, Index end) {
    for (Index outer = begin, position = begin * picks.size * picks.inner; outer < end; ++outer) {
      for (Index pick = 0; pick < picks.size; ++pick) {
        for (Index inner = 0; inner < picks.inner; ++inner, ++position) {
          pair(position,
               (outer * indexed[axis] + indices.as<std::int32_t>()[position]) * picks.inner + inner);
        }
      }
    }
  });
}

}  // namespace

double element(const View& x, Index offset) {
  double value = 0;
  with_element(x.dtype, [&]<class T>(T) { value = x.as<T>()[offset]; });
  return value;
}

void fill(const View& out, double value) { copy({&value, DType::f64, {}, {}}, out); }

void copy(const View& from, const View& to) {
  with_element(to.dtype, [&]<class To>(To) {
    with_element(from.dtype, [&]<class From>(From) {
      walk({to, from}, [](const Run& run) { copy_run<To, From>(run); });
    });
  });
}

void where(const View& condition, const View& if_true, const View& if_false, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    walk({out, condition, if_true, if_false}, [](const Run& run) {
      for (Index i = 0; i < run.count; ++i) {
        const int source = run.at<std::int32_t>(1)[i * run.stride[1]] != 0 ? 2 : 3;
        run.at<T>(0)[i * run.stride[0]] = run.at<T>(source)[i * run.stride[source]];
      }
    });
  });
}

std::optional<Index> find_outside(const View& indices, Index lowest, Index limit) {
  for (const std::int32_t index : std::span(indices.as<std::int32_t>(), indices.count())) {
    if (index < lowest || index >= limit) return index;
  }
  return std::nullopt;
}

Index count_not_negative(const View& indices) {
  const auto* const first = indices.as<std::int32_t>();
  return std::count_if(first, first + indices.count(), [](std::int32_t index) { return index >= 0; });
}

void gather(const View& x, int axis, const View& indices, const View& out) {
  with_element(x.dtype, [&]<class T>(T) {
    each_indexed(x.shape, axis, indices,
                 [&](Index pick, Index source) { out.as<T>()[pick] = x.as<T>()[source]; });
  });
}

void scatter_add(const View& values, int axis, const View& indices, const View& out) {
  with_float(out.dtype, [&]<class T>(T) {
    each_indexed(out.shape, axis, indices,
                 [&](Index pick, Index target) { out.as<T>()[target] += values.as<T>()[pick]; });
  });
}

void gather_rows(const View& table, const View& indices, const View& out) {
  const Index row_bytes = table.shape[1] * detail::element_bytes(table.dtype);
  parallel_ranges(indices.count(), table.shape[1], [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::memcpy(out.as<char>() + i * row_bytes,
                  table.as<char>() + indices.as<std::int32_t>()[i] * row_bytes, row_bytes);
    }
  });
}

}  // namespace headlight::kernels
