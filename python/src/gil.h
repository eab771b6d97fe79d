// Leaving and taking the GIL. Python ends a daemon thread that takes it during the exit, by an unwinding that
// C++ cannot survive, and then frees what the kernels use. So the exit first lets such threads come to rest.
#pragma once

#include "bindings.h"

namespace headlight::python {

class WithoutGil {
 public:
  WithoutGil();
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* state_;
};

// On a thread that may have it already.
class WithGil {
 public:
  WithGil();
  ~WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

 private:
  bool was_without_;
  PyGILState_STATE state_;
};

void drop_reference(PyObject* object);  // from any thread, at any time

void rest_other_threads();  // for atexit
bool other_threads_rest();
void forget_other_threads();  // in a child of fork()

}  // namespace headlight::python
