#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/walk.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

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

// The run's views are the indices, the values and the output. Each line's writes go in order.
template <class T>
void scatter_lines(const Run& lines, Index picks, const Index (&steps)[3], bool adds) {
  const auto write = [&](Index line, Index pick) {
    const Index index = lines.at<std::int32_t>(0)[line * lines.stride[0] + pick * steps[0]];
    const T value = lines.at<T>(1)[line * lines.stride[1] + pick * steps[1]];
    T& target = lines.at<T>(2)[line * lines.stride[2] + index * steps[2]];
    target = adds ? target + value : value;
  };
  if (lines.stride[2] == 1) {
    for (Index pick = 0; pick < picks; ++pick) {
      for (Index line = 0; line < lines.count; ++line) write(line, pick);
    }
  } else {
    for (Index line = 0; line < lines.count; ++line) {
      for (Index pick = 0; pick < picks; ++pick) write(line, pick);
    }
  }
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

void clamp(const View& x, double lowest, double highest, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    walk({out, x}, [low = convert<T>(lowest), high = convert<T>(highest)](const Run& run) {
      for (Index i = 0; i < run.count; ++i) {
        // In this order a NaN stays, and the upper bound wins if they cross.
        run.at<T>(0)[i * run.stride[0]] = std::min(std::max(run.at<T>(1)[i * run.stride[1]], low), high);
      }
    });
  });
}

void gather(const View& x, int axis, const View& indices, const View& out) {
  const View starts(x.data, x.dtype, x.shape.with(axis, 1), x.strides);
  with_element(x.dtype, [&]<class T>(T) {
    walk({out, indices, starts}, [step = x.strides[axis]](const Run& run) {
      for (Index i = 0; i < run.count; ++i) {
        const Index index = run.at<std::int32_t>(1)[i * run.stride[1]];
        run.at<T>(0)[i * run.stride[0]] = run.at<T>(2)[i * run.stride[2] + index * step];
      }
    });
  });
}

void scatter(const View& values, int axis, const View& indices, bool adds, const View& out) {
  const Index steps[] = {indices.strides[axis], values.strides[axis], out.strides[axis]};
  with_element(out.dtype, [&]<class T>(T) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>;
    walk_lines({indices, values, out}, axis,
               [&](const Run& lines) { scatter_lines<Wrapping>(lines, indices.shape[axis], steps, adds); });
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

void gather_rows(const View& x, const detail::AroundAxis& parts, const View& indices, const View& out) {
  const Index row_bytes = parts.inner * detail::element_bytes(x.dtype);
  const Index picks = indices.count();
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

}  // namespace headlight::kernels
