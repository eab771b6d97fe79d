#include <headlight/autograd/error.h>
#include <headlight/autograd/shape.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

namespace headlight {

Shape::Shape(std::initializer_list<Index> sizes) {
  for (const Index size : sizes) push_back(size);
}

Index Shape::count() const {
  Index product = 1;
  for (const Index size : *this) {
    if (__builtin_mul_overflow(product, size, &product)) {
      throw InputError(fmt::format("the shape {} has too many elements to count", to_string(*this)));
    }
  }
  return product;
}

void Shape::push_back(Index size) {
  if (rank_ == max_rank) throw InputError(fmt::format("a tensor has at most {} axes", max_rank));
  sizes_[rank_++] = size;
}

Shape Shape::with(int axis, Index size) const {
  Shape changed = *this;
  changed[axis] = size;
  return changed;
}

Shape Shape::without(int axis) const {
  Shape rest;
  for (int i = 0; i < rank_; ++i) {
    if (i != axis && i != axis + rank_) rest.push_back(sizes_[i]);
  }
  return rest;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace headlight
