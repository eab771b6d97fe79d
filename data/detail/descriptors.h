#pragma once

#include <fcntl.h>
#include <unistd.h>

namespace headlight::detail {

// Call it before opening a file to write. A new file gets the lowest free descriptor, so with stdout or
// stderr closed it would receive all that is printed. This gives each closed standard stream /dev/null.
inline void reserve_standard_descriptors() {
  int descriptor = 0;
  do {
    descriptor = ::open("/dev/null", O_RDWR);
  } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  if (descriptor >= 0) ::close(descriptor);
}

}  // namespace headlight::detail
