// OpenBLAS's threads, memory and choice of kernel, for whatever calls it.
#pragma once

#include <cstddef>
#include <string>

namespace headlight::detail {

// Calls made on this thread while it lives stay on this thread. Headlight cuts products by shape and threads
// the pieces itself; OpenBLAS's own threads would cut them by thread count, which changes bits.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int saved_threads_;
};

// OpenBLAS maps a buffer for each thread, as it loads and as it is called, and retries for ever if it can't.
constexpr std::size_t blas_buffer_bytes = std::size_t{129} << 20;

bool address_space_is_limited();
bool can_map(std::size_t bytes);

// Call this before OpenBLAS, outside any parallel region. Under `ulimit -v` or `-d` it takes a buffer for
// each thread, or throws an InputError.
void prepare_blas();

// Empty, unless OpenBLAS has picked kernels from before AVX2 on a CPU that has it.
const std::string& slow_blas_warning();

}  // namespace headlight::detail
