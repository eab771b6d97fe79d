#include "command.h"

#include <headlight/autograd/error.h>
#include <headlight/data/detail/descriptors.h>
#include <headlight/data/text.h>
#include <headlight/models/detail/platform.h>
#include <headlight/train/detail/console.h>
#include <headlight/train/detail/signals.h>
#include <headlight/train/mpi/detail/world.h>

#include <csignal>
#include <iostream>
#include <sstream>

namespace {

// A message may quote a user's file, so each of its lines is made safe for a terminal.
int fail(const std::string& message, int status) {
  std::string text = "headlight: ";
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) text += headlight::printable(line) + '\n';
  std::cerr << text;
  headlight::detail::note_failure();
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a file size limit then fails like a full disk
  headlight::detail::reserve_standard_descriptors();
  // A signal ends the process at once, except where a subcommand holds StopSignals to leave its files in
  // order.
  const headlight::HostScope host({.message = headlight::detail::print_message,
                                   .progress = headlight::detail::status_line(),
                                   .stop = headlight::detail::StopSignals::received});
  try {
    headlight::detail::share_cores_among_processes();
    headlight::cli::dispatch(argc, argv);
    return std::cout.flush() ? 0 : fail("cannot write to standard output", 1);
  } catch (const headlight::InputError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; use a smaller model, batch or context", 2);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
