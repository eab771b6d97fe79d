#include "callbacks.h"

namespace headlight::python {

Held hold(nb::handle object) { return {object.inc_ref().ptr(), drop_reference}; }

nb::object Callable::target() const {
  const nb::handle held(held_.get());
  return is_weak_ ? held() : nb::borrow(held);
}

nb::object Callable::live_target() const {
  nb::object function = target();
  if (function.is_none())
    throw InputError("a Python layer or function was freed while in use; keep its owner");
  return function;
}

}  // namespace headlight::python
