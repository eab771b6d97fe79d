#include "gil.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace headlight::python {
namespace {

std::atomic<int> threads_within = 0;  // a WithoutGil, which includes any Python that the library calls there
std::atomic<bool> is_exiting = false;
thread_local int depth_within = 0;
thread_local bool is_without_gil = false;
thread_local bool runs_the_exit = false;

void rest_if_exiting() {
  if (!is_exiting || runs_the_exit) return;
  --threads_within;
  for (;;) pause();
}

}  // namespace

WithoutGil::WithoutGil() {
  if (depth_within++ == 0) ++threads_within;
  is_without_gil = true;
  state_ = PyEval_SaveThread();
  rest_if_exiting();
}

WithoutGil::~WithoutGil() {
  rest_if_exiting();
  PyEval_RestoreThread(state_);
  is_without_gil = false;
  if (--depth_within == 0) --threads_within;
}

WithGil::WithGil() : was_without_(is_without_gil) {
  if (was_without_) rest_if_exiting();
  state_ = PyGILState_Ensure();
  is_without_gil = false;
}

WithGil::~WithGil() {
  is_without_gil = was_without_;
  PyGILState_Release(state_);
}

void drop_reference(PyObject* object) {
  ++threads_within;
  if (nb::is_alive() && (!is_exiting || runs_the_exit)) {
    const WithGil gil;
    nb::handle(object).dec_ref();
  }
  --threads_within;
}

void rest_other_threads() {
  using namespace std::chrono_literals;
  runs_the_exit = true;
  is_exiting = true;
  const nb::gil_scoped_release released;
  for (auto waited = 0ms; threads_within > 0 && waited < 5s; waited += 10ms)
    std::this_thread::sleep_for(10ms);
}

bool other_threads_rest() { return is_exiting && runs_the_exit; }

void forget_other_threads() { threads_within = depth_within > 0 ? 1 : 0; }

}  // namespace headlight::python
