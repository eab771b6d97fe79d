// Sorts the words after a subcommand into flags and values, and spells each flag as it was declared.
#pragma once

#include "command.h"

namespace headlight::cli {

struct Argument {
  const Flag* flag = nullptr;  // null for --help, an unknown flag, or one whose value is missing
  std::string text;            // the value exactly as typed, "true" or "false" for a switch, or else the word
  const Flag* follows = nullptr;  // of a positional: the flag just before it, which it may be meant for
};

// A flag's name may be in any letter case, and have _ for -. A switch may take true or false as its next
// word. Of a flag that is not repeatable only the last is kept, so that a script can append to a base
// command.
std::vector<Argument> read_arguments(const std::vector<Flag>& flags, const std::vector<std::string>& words);

// "; --data takes one value ...", to end a message about a positional, or nothing.
std::string advice_on(const Argument& positional);

}  // namespace headlight::cli
