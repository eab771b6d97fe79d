// Refuses what cannot fit, before the system kills the process for it.
#pragma once

#include <string>

namespace headlight {

// Throws an InputError: "WHAT needs about 3.2 GB of memory, but only 1.0 GB is available; REMEDY". What is
// available is the least that the machine, the control group and ulimit leave once OpenBLAS has its buffers.
void require_memory(double bytes, const std::string& what, const std::string& remedy);

std::string format_bytes(double bytes);  // "3.2 GB"

}  // namespace headlight
