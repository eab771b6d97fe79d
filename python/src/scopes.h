// The library's scopes, such as Tape, must end on their own thread and in the reverse order of their
// beginning. Python promises neither, so each thread keeps its open ones on a stack, and `with` only asks.
#pragma once

#include "bindings.h"

#include <functional>

namespace headlight::python {

// The library has scopes of its own open around a Python function that it calls. So that function cannot
// touch the scopes that were open before, and those that it leaves open are closed.
class ScopeFloor {
 public:
  ScopeFloor();
  ~ScopeFloor();
  ScopeFloor(const ScopeFloor&) = delete;
  ScopeFloor& operator=(const ScopeFloor&) = delete;

 private:
  std::size_t outer_;
};

}  // namespace headlight::python
