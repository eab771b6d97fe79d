#include <headlight/autograd/kernels/scan.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/kernels/walk.h>

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/scan.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

template <class T>
using State = std::conditional_t<std::is_integral_v<T>, T, double>;

// One operand's elements in some lines, in the order of the steps.
template <class T>
struct Track {
  T* at(Index line, Index step) const { return first + line * line_stride + step * step_stride; }

  T* first;
  Index line_stride;
  Index step_stride;
};

template <class T>
struct Lines {
  Track<T> results;
  Track<T> factors;
  Track<T> terms;
  Index length;
  State<T> start;
};

// Between f32 and the f64 that carries it.
template <class D, class V>
HWY_INLINE hn::Vec<D> converted(D d, V values) {
  if constexpr (std::is_same_v<V, hn::Vec<D>>) {
    return values;
  } else if constexpr (std::is_same_v<hn::TFromD<D>, double>) {
    return hn::PromoteTo(d, values);
  } else {
    return hn::DemoteTo(d, values);
  }
}

constexpr Index most_adjacent_lines = 1024;

// Lines whose results lie side by side take each step together, a vector at a time.
template <class T>
void scan_adjacent(const Lines<T> lines, Index first, Index count) {
  using Stored = hn::Rebind<T, Tag<State<T>>>;
  const Tag<State<T>> carried;
  State<T> states[most_adjacent_lines];
  std::fill_n(states, round_up(count, lanes<State<T>>), lines.start);
  for (Index step = 0; step < lines.length; ++step) {
    const T* const factors = lines.factors.at(first, step);
    const T* const terms = lines.terms.at(first, step);
    T* const results = lines.results.at(first, step);
    each_part<T, Stored>(count, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      const auto factor = converted(carried, part.load(factors, lines.factors.line_stride));
      const auto term = converted(carried, part.load(terms, lines.terms.line_stride));
      const auto state = factor * load(states + part.first) + term;
      store(state, states + part.first);
      part.store(converted(Stored(), state), results);
    });
  }
}

// Lines that lie apart still go a few at a time, to overlap each other's latency.
template <int Count, bool OnlyAdds, class T>
void scan_apart(const Lines<T> lines, Index first) {
  State<T> states[Count];
  std::fill_n(states, Count, lines.start);
  for (Index step = 0; step < lines.length; ++step) {
    HEADLIGHT_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (!OnlyAdds) states[i] *= *lines.factors.at(first + i, step);
      states[i] += *lines.terms.at(first + i, step);
      *lines.results.at(first + i, step) = static_cast<T>(states[i]);
    }
  }
}

template <bool OnlyAdds, class T>
void scan_all_apart(const Lines<T>& lines, Index count) {
  Index first = 0;
  for (; first + 4 <= count; first += 4) scan_apart<4, OnlyAdds>(lines, first);
  for (; first < count; ++first) scan_apart<1, OnlyAdds>(lines, first);
}

template <class T>
void scan_run(const Scan& problem, const View& out, const Run& run) {
  const Index length = out.shape[problem.axis];
  const auto track = [&](int index, const View& view) {
    const Index stride = view.strides[problem.axis];
    return problem.reversed ? Track<T>{run.at<T>(index) + (length - 1) * stride, run.stride[index], -stride}
                            : Track<T>{run.at<T>(index), run.stride[index], stride};
  };
  const Lines<T> lines{.results = track(0, out),
                       .factors = track(1, problem.factors),
                       .terms = track(2, problem.terms),
                       .length = length,
                       .start = static_cast<State<T>>(problem.start)};
  if (run.stride[0] == 1 && run.count >= lanes<State<T>>) {
    for (Index first = 0; first < run.count; first += most_adjacent_lines)
      scan_adjacent(lines, first, std::min(Index{most_adjacent_lines}, run.count - first));
  } else {
    problem.only_adds ? scan_all_apart<true>(lines, run.count) : scan_all_apart<false>(lines, run.count);
  }
}

}  // namespace

void scan(const Scan& problem, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>;
    walk_lines({out, problem.factors, problem.terms}, problem.axis,
               [&](const Run& run) { scan_run<Wrapping>(problem, out, run); });
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(scan);

void scan(const Scan& problem, const View& out) { HEADLIGHT_DISPATCH(scan)(problem, out); }

}  // namespace headlight::kernels
#endif
