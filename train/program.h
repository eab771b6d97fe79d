// What a program that trains does to its whole process. run_command() does all of this itself.
#pragma once

#include <cstddef>

namespace headlight {

// Call it first. A closed stdout or stderr gets /dev/null, a limit on the size of files then fails like a
// full disk, and processes that mpirun has put on one machine share out its cores.
void prepare_process();

// Where the C library does not reveal the exit status, this lets a process that failed end an MPI job.
void note_exit_status(int status);

void warn_of_slow_blas();  // once in a process, if OpenBLAS has picked kernels far older than the CPU

// Under too low a `ulimit -v` or `-d`, OpenBLAS spins for ever as it loads. This is the address space that it
// would take with so many threads, if that is not to be had, and otherwise 0. It is safe before main().
std::size_t unmet_blas_bytes(long threads);

}  // namespace headlight
