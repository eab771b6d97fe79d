// The sorts by counting and by bytes, and topk's bound, against the standard library's stable sort.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/sorting.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

Tensor stable_order_of_rows(const Tensor& x, bool descending) {
  const std::vector<double> values = x.to_vector<double>();
  const auto is_below = [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  std::vector<std::int32_t> order(values.size());
  for (Index first = 0; first < x.count(); first += x.size(1)) {
    const auto row = std::span(order).subspan(first, x.size(1));
    std::iota(row.begin(), row.end(), 0);
    std::ranges::stable_sort(row, [&](Index i, Index j) {
      return is_below(values[first + (descending ? j : i)], values[first + (descending ? i : j)]);
    });
  }
  return tensor(x.shape(), order);
}

// Rows that are random, full of ties and extremes, all alike, rising, falling, and periodic.
Tensor awkward_rows(Index length, DType dtype) {
  const bool whole = dtype == DType::i32;
  const std::vector<double> extremes =
      whole ? std::vector<double>{-0x1p31, 0x1p31 - 1, -1, 0, 1}
            : std::vector<double>{NAN, -NAN, HUGE_VAL, -HUGE_VAL, 0.0, -0.0, 1, -1};
  Random random(length);
  std::vector<double> values;
  for (Index i = 0; i < length; ++i) {
    const auto place = static_cast<double>(i);
    values.insert(values.end(), {random.normal() * 1e8, extremes[random.below(std::ssize(extremes))],
                                 extremes[0], extremes[1], place, -place, std::fmod(place, 16)});
  }
  return transpose(cast(tensor({length, std::ssize(values) / length}, values), dtype));
}

void check_sorts(const Tensor& x, bool descending) {
  const Tensor order = stable_order_of_rows(x, descending);
  on_every_target([&] {
    for (const int count : {1, 3}) {
      set_threads(count);
      CHECK(same_bits(argsort(x, 1, descending), order));
      CHECK(same_bits(argsort(transpose(x), 0, descending), transpose(order)));
      for (const Index k : {1, 2, 9, 16, 211}) {
        CAPTURE(k);
        if (k <= x.size(1)) CHECK(same_bits(topk(x, k, 1, descending).indices, slice(order, 1, 0, k)));
      }
    }
  });
}

TEST_CASE("argsort and topk agree with a stable sort at every length, on every SIMD target") {
  for (const DType dtype : {DType::f32, DType::f64, DType::i32}) {
    for (const Index length : {1, 3, 8, 17, 24, 64, 97, 192, 193, 385, 2503}) {
      INFO(to_string(dtype) << " rows of " << length);
      for (const bool descending : {false, true}) check_sorts(awkward_rows(length, dtype), descending);
    }
  }
}

}  // namespace
}  // namespace headlight::testing
