#pragma once

#include <headlight/autograd/tape.h>

namespace headlight::detail {

// For an op that is composed of others, and so records nothing itself: calls check(op), whose errors then
// have this op's name and inputs.
template <class F>
auto validate(const char* name, std::initializer_list<Tensor> inputs, const F& check) {
  const NoTape unrecorded;
  return check(Op(name, inputs));
}

}  // namespace headlight::detail
