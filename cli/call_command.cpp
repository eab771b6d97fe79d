#include <headlight/cli/call_command.h>

#include "command.h"

#include <headlight/data/text.h>
#include <headlight/train/program.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

class ThreadsScope {
 public:
  ~ThreadsScope() { set_threads(outer_); }

 private:
  int outer_ = threads();
};

std::unique_ptr<cli::Command> declared_command(const std::string& name, const cli::Program& program,
                                               cli::Flags& flags) {
  const std::vector<cli::CommandInfo> all = cli::subcommands();
  const auto info = std::ranges::find(all, name, &cli::CommandInfo::name);
  if (info == all.end() || name == "bench") throw InputError(excerpt(name) + " is no subcommand to call");
  std::unique_ptr<cli::Command> command = info->make();
  command->set_program(program);
  command->declare(flags);
  cli::check_flags_differ(flags, name);
  return command;
}

std::string key_of(const cli::Flag& flag) { return flag.is_positional() ? "" : cli::setting_key(flag.key()); }

const cli::Flag& flag_for(const cli::Flags& flags, const std::string& subcommand, const std::string& key) {
  const auto flag = std::ranges::find(flags.all(), key, key_of);
  if (flag != flags.all().end()) return *flag;
  throw InputError(fmt::format("{} is not known; `{}` lists what is", spelled(key),
                               spelled_command(subcommand, {{"help"}})),
                   key);
}

void give(const cli::Flag& flag, const Phrase::Argument& argument) {
  try {
    if (flag.is_switch() && argument.value != "true" && argument.value != "false")
      throw InputError("expected true or false, but got " + excerpt(argument.value));
    flag.accept(argument.value);
  } catch (const InputError& error) {
    if (flag.is_positional()) throw;
    throw InputError(fmt::format("{}: {}", argument.key, error.what()), argument.key);
  }
}

}  // namespace

CommandResult call_command(const CommandCall& call) {
  CommandResult result;
  cli::Flags flags;
  const auto command =
      declared_command(call.subcommand, {.options = &call.options, .call = &call, .result = &result}, flags);
  const ThreadsScope restore_threads;
  for (const Phrase::Argument& argument : call.arguments)
    give(flag_for(flags, call.subcommand, argument.key), argument);
  for (const cli::Flag& flag : flags.all()) {
    const std::string key = key_of(flag);
    if (flag.required && std::ranges::count(call.arguments, key, &Phrase::Argument::key) == 0)
      throw InputError(fmt::format("{} needs {}", call.subcommand, key.empty() ? flag.name : spelled(key)),
                       key);
  }
  warn_of_slow_blas();
  command->run();
  return result;
}

std::vector<CommandKey> command_keys(const std::string& subcommand) {
  const RunOptions none;
  cli::Flags flags;
  const auto command = declared_command(subcommand, {.options = &none}, flags);
  std::vector<CommandKey> keys;
  for (const cli::Flag& flag : flags.all()) {
    if (!flag.is_positional()) keys.push_back({key_of(flag), cli::worded(flag.help), flag.is_switch()});
  }
  return keys;
}

}  // namespace headlight
