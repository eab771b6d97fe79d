// All that training asks of the system beyond POSIX.
#pragma once

namespace headlight::detail {

// The least of the machine's available memory and what the control group and the resource limits leave.
// Without Linux's /proc, the least of all the machine's memory and the whole of each limit.
double available_bytes();

double peak_resident_bytes();

// Calls the function when the process exits with status 0. Only glibc reveals the status; elsewhere every
// exit counts as a success unless another status is expected.
void at_successful_exit(void (*function)());
void expect_exit_status(int status);

}  // namespace headlight::detail
