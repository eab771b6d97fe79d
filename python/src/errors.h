// Exceptions on their way between the library and Python. A call may cross that line many times: a run calls
// a Python layer, which calls a hook point, which calls a Python hook.
#pragma once

#include "bindings.h"

namespace headlight::python {

// Throws what a Python function raised, as the type that the library would have caught without Python
// between.
[[noreturn]] void rethrow_in_library(nb::python_error& error);

void forget_python_errors();  // those that the library has dealt with, and the frames that they keep alive

}  // namespace headlight::python
