// One table describes every op. ops_test.cpp puts each row through every check.
#pragma once

#include "plain.h"

namespace headlight::testing {

struct Input {
  enum class Kind { real, positive, integer };

  Input(std::initializer_list<Index> sizes) : shape(sizes) {}
  Input(const Shape& shape, Kind kind = Kind::real, Index least = 0, Index most = 0)
      : shape(shape), kind(kind), least(least), most(most) {}

  Shape shape;
  Kind kind = Kind::real;
  Index least = 0;  // the range of an integer input
  Index most = 0;
};

using Tensors = std::vector<Tensor>;
using Arrays = std::vector<plain::Array>;
using Function = std::function<Tensor(const Tensors&)>;
using Formula = std::function<plain::Array(const Arrays&)>;
using Sample = std::vector<Input>;

struct OpCase {
  std::string name;  // its first word is the name that error messages give
  Function op;
  Formula formula;
  std::vector<Sample> samples;  // small and odd, and large enough to cross tile and thread boundaries
  std::vector<Sample> refused;
};

const std::vector<OpCase>& op_table();

}  // namespace headlight::testing
