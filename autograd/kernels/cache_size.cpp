#include <headlight/autograd/kernels/cache_size.h>

#include <unistd.h>

namespace headlight::kernels {
namespace {

Index reported_l2_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const Index bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) return bytes;
#endif
  return Index{1} << 20;  // as on most Arm cores, for which the C library reports none
}

}  // namespace

Index& l2_bytes() {
  static Index bytes = reported_l2_bytes();
  return bytes;
}

}  // namespace headlight::kernels
