#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/rotary_attention.h>
#include <headlight/autograd/kernels/rotary.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/positions.h>

#include <algorithm>

namespace headlight {
namespace {

// [count, dims]. Every layer and step asks for the same angles, so each thread keeps its latest table.
Tensor angle_table(const Tensor& x, const RotaryOptions& options, Index first, Index count) {
  thread_local Tensor table;
  thread_local kernels::RotaryRates table_rates;
  thread_local Index table_first = 0;
  const Index dims = options.dims == 0 ? x.size(3) : options.dims;
  const kernels::RotaryRates rates{.base = options.base,
                                   .scale = options.scale,
                                   .original_context = static_cast<double>(options.original_context),
                                   .low_turns = options.low_turns,
                                   .high_turns = options.high_turns};
  if (!table.defined() || table_rates != rates || table.size(1) != dims || table.dtype() != x.dtype() ||
      first < table_first || first + count > table_first + table.size(0)) {
    table = empty({detail::round_up(count, 64), dims}, x.dtype());
    table_rates = rates;
    table_first = first;
    kernels::fill_rotary_table(table, rates, first);
  }
  return slice(table, 0, first - table_first, first - table_first + count);
}

void check_rotary(const Op& op, const Tensor& x, const RotaryOptions& options) {
  detail::expect_float(op, x);
  op.expect(x.rank() == 4, "[batch, position, head, d_head]");
  const Index dims = options.dims == 0 ? x.size(3) : options.dims;
  op.expect(dims > 0 && dims % 2 == 0 && dims <= x.size(3),
            "an even number of features to turn, at most d_head");
  op.expect(options.base > 0 && options.first_position >= 0,
            "a base above 0 and a first position of at least 0");
  op.expect(options.scale == 1 ||
                (options.scale > 0 && options.original_context > 0 && options.low_turns < options.high_turns),
            "a scale and an original context above 0, and low_turns below high_turns");
}

Tensor turn_by_table(Op& op, const Tensor& x, const Tensor& table, bool reverse = false) {
  const Tensor y = detail::empty_like(x);
  kernels::rotate(detail::with_unit_last_stride(x), table, reverse, y);

  return op.record_differentiable(y, [table, reverse](Gradients& g) {
    if (g.recorded()) {
      Op turning_back("rotary", {g.output()});
      return g.add(0, turn_by_table(turning_back, g.output(), table, !reverse));
    }
    const Tensor dx = detail::gradient_buffer(g, 0);
    kernels::rotate(detail::with_unit_last_stride(g.output()), table, !reverse, dx);
    g.add(0, dx);
  });
}

}  // namespace

Tensor detail::rotary_angles(const Tensor& x, const RotaryOptions& options) {
  check_rotary(Op("rotary", {detach(x)}), x, options);
  return angle_table(x, options, options.first_position, x.size(1));
}

Tensor rotary(const Tensor& x, const RotaryOptions& options) {
  Op op("rotary", {x});
  check_rotary(op, x, options);
  return turn_by_table(op, x, angle_table(x, options, options.first_position, x.size(1)));
}

Tensor rotary(const Tensor& x, const Tensor& positions, const RotaryOptions& options) {
  Op op("rotary", {x, positions});
  check_rotary(op, x, options);
  op.expect(positions.dtype() == DType::i32 && positions.shape() == Shape{x.size(0), x.size(1)},
            "i32 positions [batch, position]");
  if (positions.count() == 0) return turn_by_table(op, x, angle_table(x, options, 0, x.size(1)));

  const Tensor numbers = contiguous(positions);
  const std::span<const std::int32_t> values = numbers.values<std::int32_t>();
  const Index least = *std::min_element(values.begin(), values.end());
  const Index most = *std::max_element(values.begin(), values.end());
  op.expect(least >= 0, "positions of at least 0");
  const Tensor table = angle_table(x, options, options.first_position + least, most - least + 1);
  return turn_by_table(op, x, embedding(table, numbers - static_cast<double>(least)));
}

}  // namespace headlight
