#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/rotary.h>
#include <headlight/autograd/ops.h>

namespace headlight {
namespace {

// Every layer and step asks for the same angles, so each thread keeps its latest table.
Tensor angle_table(double base, Index dims, DType dtype, Index first, Index count) {
  thread_local Tensor table;
  thread_local double table_base = 0;
  thread_local Index table_first = 0;
  if (!table.defined() || table_base != base || table.size(1) != dims || table.dtype() != dtype ||
      first < table_first || first + count > table_first + table.size(0)) {
    table = empty({detail::round_up(count, 64), dims}, dtype);
    table_base = base;
    table_first = first;
    kernels::fill_rotary_table(table, base, first);
  }
  return slice(table, 0, first - table_first, first - table_first + count);
}

}  // namespace

Tensor rotary(const Tensor& x, const RotaryOptions& options) {
  Op op("rotary", {x});
  detail::expect_float(op, x);
  op.expect(x.rank() == 4, "[batch, position, head, d_head]");
  const Index dims = options.dims == 0 ? x.size(3) : options.dims;
  op.expect(dims > 0 && dims % 2 == 0 && dims <= x.size(3),
            "an even number of features to turn, at most d_head");
  op.expect(options.base > 0 && options.first_position >= 0,
            "a base above 0 and a first position of at least 0");

  const Tensor table = angle_table(options.base, dims, x.dtype(), options.first_position, x.size(1));
  const Tensor y = detail::empty_like(x);
  kernels::rotate(detail::with_unit_last_stride(x), table, false, y);

  return op.record(y, [table](Gradients& g) {
    const Tensor dx = detail::gradient_buffer(g, 0);
    kernels::rotate(detail::with_unit_last_stride(g.output()), table, true, dx);
    g.add(0, dx);
  });
}

}  // namespace headlight
