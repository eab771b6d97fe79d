// What concerns the whole process: threads, fork() and the interpreter's exit.
#include "host.h"

#include <headlight/autograd/runtime.h>

#include <omp.h>
#include <pthread.h>

namespace headlight::python {

void bind_process(nb::module_& core) {
  // A child of fork() would wait for ever for OpenMP's threads, which are not copied.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr,
                 [] {
                   Turn::reclaim();
                   forget_other_threads();
                 });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(rest_other_threads));

  // Other packages keep tensors alive until after the exit, which is no leak of a user's.
  nb::set_leak_warnings(nb::cast<bool>(nb::module_::import_("sys").attr("flags").attr("dev_mode")));

  core.def("version", &version, "Headlight's version.");
  core.def("threads", &threads, "How many threads the kernels use.");
  core.def("set_threads", &set_threads, "count"_a,
           "Sets that. Results have the same bits at any count, and NumPy keeps its own.");
  core.def("simd_target", &simd_target, "The kernels' instruction set, such as 'avx2'.");
  core.def("blas_kernel", &blas_kernel, "The name of the kernels that OpenBLAS chose.");
  core.def("bf16_available", &bf16_available, "Whether this CPU has bf16 products.");
}

}  // namespace headlight::python
