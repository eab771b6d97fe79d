#include <headlight/cli/run_command.h>

#include "command.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/train/program.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace headlight {
namespace {

std::string program_name(int argc, const char* const* argv) {
  const std::string name = argc > 0 ? std::filesystem::path(argv[0]).filename().string() : "";
  return name.empty() ? "headlight" : printable(name);
}

std::string as_command_line(const std::string& program, const Phrase& phrase) {
  std::string line = phrase.command.empty() ? "" : " " + program + " " + phrase.command;
  for (const Phrase::Argument& argument : phrase.arguments) {
    if (!argument.key.empty()) line += " " + cli::flag_name(argument.key);
    if (!argument.value.empty()) line += " " + argument.value;
  }
  return line.erase(0, 1);
}

// A message may quote a user's file, so each of its lines is made safe for a terminal.
int fail(const cli::Program& program, const std::string& message, int status) {
  std::string text = program.name + ": ";
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) text += printable(line) + '\n';
  std::cerr << text;
  return status;
}

int exit_status_of(const cli::Program& program, const std::vector<std::string>& words) {
  try {
    prepare_process();
    cli::dispatch(program, words);
    return std::cout.flush() ? 0 : fail(program, "cannot write to standard output", 1);
  } catch (const InputError& error) {
    return fail(program, error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail(program, "out of memory; use a smaller model, batch or context", 2);
  } catch (const std::exception& error) {
    return fail(program, error.what(), 1);
  }
}

}  // namespace

int run_command(int argc, const char* const* argv, const RunOptions& options) {
  const cli::Program program{program_name(argc, argv), &options};
  const HostScope host(
      {.spell = [&](const Phrase& phrase) { return as_command_line(program.name, phrase); }});
  const int outer_threads = threads();
  const int status = exit_status_of(program, {argv + std::min(argc, 1), argv + argc});
  set_threads(outer_threads);
  note_exit_status(status);
  return status;
}

}  // namespace headlight
