#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/inspect/detail/packing.h>

namespace headlight::detail {

Packing::Packing(std::vector<Range> positions, Index length, bool chained)
    : positions_(std::move(positions)), length_(length), chained_(chained), starts_{0} {
  std::vector<std::int32_t> places;
  for (Index row = 0; row < std::ssize(positions_); ++row) {
    for (Index position = positions_[row].begin; position < positions_[row].end; ++position)
      places.push_back(static_cast<std::int32_t>(row * length + position));
    starts_.push_back(std::ssize(places));
  }
  places_ = tensor({count()}, places);
}

Tensor Packing::pack(const Tensor& grid) const {
  const Tensor all = reshape(grid, {std::ssize(positions_) * length_, -1});
  return count() == all.size(0) ? all : embedding(all, places_);
}

Tensor Packing::unpack(const Tensor& tokens, const Tensor& background) const {
  const Shape shape{std::ssize(positions_), length_, tokens.size(1)};
  if (count() == shape[0] * length_) return reshape(tokens, shape);

  Op op("unpack", {tokens});
  op.expect(!chained_ || !op.needs_gradient(), "no gradient through chained rows");
  const Tensor grid = clone(background.defined() ? background : broadcast_to(select(tokens, 0, 0), shape));
  for (Index row = 0; row < shape[0]; ++row) {
    const auto [begin, end] = positions_[row];
    const auto part = [&](Index of_row, Index from, Index to) {
      return slice(select(grid, 0, of_row), 0, from, to);
    };
    if (chained_ && begin > 0) part(row, 0, begin).assign(part(row - 1, 0, begin));
    part(row, begin, end).assign(slice(tokens, 0, starts_[row], starts_[row + 1]));
  }
  return op.record(grid, [places = places_](Gradients& g) {
    g.add(0, embedding(reshape(g.output(), {-1, g.output().size(2)}), places));
  });
}

}  // namespace headlight::detail
