#include <headlight/autograd/kernels/scan.h>
#include <headlight/autograd/kernels/walk.h>

#include <algorithm>
#include <type_traits>

namespace headlight::kernels {
namespace {

// Lines take each step together. Those that lie side by side then share cache lines, and those that don't
// still overlap each other's latency.
template <class T>
void scan_lines(const Scan& problem, const View& out, const Run& lines) {
  using State = std::conditional_t<std::is_integral_v<T>, std::uint32_t, double>;  // integers wrap around
  constexpr Index most_lines = 256;
  const int axis = problem.axis;
  const Index length = out.shape[axis];
  const Index together = lines.stride[0] == 1 ? most_lines : 4;
  for (Index first = 0; first < lines.count; first += together) {
    const Index count = std::min(together, lines.count - first);
    State states[most_lines];
    std::fill_n(states, count, static_cast<State>(problem.start));
    for (Index step = 0; step < length; ++step) {
      const Index t = problem.reversed ? length - 1 - step : step;
      T* const results = lines.at<T>(0) + first * lines.stride[0] + t * out.strides[axis];
      const T* const factors = lines.at<T>(1) + first * lines.stride[1] + t * problem.factors.strides[axis];
      const T* const terms = lines.at<T>(2) + first * lines.stride[2] + t * problem.terms.strides[axis];
      for (Index i = 0; i < count; ++i) {
        states[i] = factors[i * lines.stride[1]] * states[i] + terms[i * lines.stride[2]];
        results[i * lines.stride[0]] = static_cast<T>(states[i]);
      }
    }
  }
}

}  // namespace

void scan(const Scan& problem, const View& out) {
  with_element(out.dtype, [&]<class T>(T) {
    walk_lines({out, problem.factors, problem.terms}, problem.axis,
               [&](const Run& lines) { scan_lines<T>(problem, out, lines); });
  });
}

}  // namespace headlight::kernels
