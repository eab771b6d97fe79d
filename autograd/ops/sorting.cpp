#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/kernels/sort.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sorting.h>

#include <fmt/format.h>

#include <limits>
#include <optional>

namespace headlight {
namespace {

Tensor sorted_positions(const char* name, const Tensor& x, int axis, bool descending,
                        std::optional<Index> k = {}) {
  const Op op(name, {detach(x)});
  axis = detail::checked_axis(op, axis, x.rank());
  const Index size = x.size(axis);
  op.expect(size <= std::numeric_limits<std::int32_t>::max(), "an axis short enough for i32 indices");
  const Index kept = k.value_or(size);
  if (kept < 0 || kept > size) op.fail(fmt::format("k is {}; it must be from 0 to {}", kept, size));
  const Tensor rows = contiguous(transpose(x, axis, -1));
  const Tensor positions = empty(rows.shape().with(-1, kept), DType::i32);
  kernels::sort_positions(rows, descending, positions);
  return contiguous(transpose(positions, axis, -1));
}

}  // namespace

Sorted topk(const Tensor& x, Index k, int axis, bool largest) {
  const Tensor indices = sorted_positions("topk", x, axis, largest, k);
  return {.values = gather(x, axis, indices), .indices = indices};
}

Sorted sort(const Tensor& x, int axis, bool descending) {
  const Tensor indices = sorted_positions("sort", x, axis, descending);
  return {.values = gather(x, axis, indices), .indices = indices};
}

Tensor argsort(const Tensor& x, int axis, bool descending) {
  return sorted_positions("argsort", x, axis, descending);
}

}  // namespace headlight
