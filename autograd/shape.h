#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>

namespace headlight {

using Index = std::int64_t;

// A short inline list of sizes, strides or axes. A negative position counts from the end.
class Shape {
 public:
  static constexpr int max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<Index> sizes);

  int rank() const { return rank_; }
  Index count() const;  // the product of the sizes

  Index operator[](int axis) const { return sizes_[axis < 0 ? axis + rank_ : axis]; }
  Index& operator[](int axis) { return sizes_[axis < 0 ? axis + rank_ : axis]; }
  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }

  void push_back(Index size);
  Shape with(int axis, Index size) const;
  Shape without(int axis) const;

  bool operator==(const Shape& other) const;

 private:
  std::array<Index, max_rank> sizes_{};
  int rank_ = 0;
};

std::string to_string(const Shape& shape);  // "[2, 3]"
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace headlight
