// Python functions that the library calls, with or without the GIL.
#pragma once

#include "arguments.h"
#include "errors.h"
#include "gil.h"
#include "scopes.h"

namespace headlight::python {

// A reference that may be copied and dropped without the GIL.
using Held = std::shared_ptr<PyObject>;
Held hold(nb::handle object);

class Callable {
 public:
  Callable() = default;

  // For a holder that a call or a `with` block ends.
  static Callable strong(nb::handle function) { return {hold(function), false}; }

  // For any other. The garbage collector cannot see into C++, so a strong reference there would make a cycle
  // immortal. The package keeps the function alive from Python instead.
  static Callable weak(nb::handle function) { return {hold(nb::weakref(function)), true}; }

  nb::object target() const;  // None once it is collected; needs the GIL

  // Gives `use` the function, with the GIL held. It must return nothing that needs the GIL.
  template <class Use>
  auto with(const Use& use) const {
    const WithGil gil;
    const ScopeFloor floor;
    try {
      return use(live_target());
    } catch (nb::python_error& error) {
      rethrow_in_library(error);
    }
  }

  template <class Result = void, class... Arguments>
  Result call(const Arguments&... arguments) const {
    return with([&](const nb::object& function) -> Result {
      const nb::object result = function(arguments...);
      if constexpr (std::is_same_v<Result, Tensor>) {
        return to_tensor(result);
      } else if constexpr (!std::is_void_v<Result>) {
        return nb::cast<Result>(result);
      }
    });
  }

 private:
  Callable(Held held, bool is_weak) : held_(std::move(held)), is_weak_(is_weak) {}
  nb::object live_target() const;

  Held held_;
  bool is_weak_ = false;
};

}  // namespace headlight::python
