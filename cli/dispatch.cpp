// The only file that includes CLI11, which is slow to compile.
#include "arguments.h"

#include <headlight/autograd/error.h>
#include <headlight/train/detail/console.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <array>
#include <iostream>
#include <string_view>

namespace headlight::cli {
namespace {

constexpr std::array<std::string_view, 9> help_order = {"train",  "inspect", "eval",     "report", "generate",
                                                        "export", "sweep",   "describe", "bench"};

// CLI11 writes the help and refuses unknown or missing flags, but is never shown a value: some of its
// versions rewrite text such as {} and [[aabb]].
void declare_flag(CLI::App& app, const Flag& flag) {
  const CLI::callback_t ignore = [](const CLI::results_t& /*values*/) { return true; };
  CLI::Option* option =
      flag.is_switch() ? app.add_flag(flag.key(), flag.help) : app.add_option(flag.key(), ignore, flag.help);
  option->required(flag.required)->group(flag.group);
  if (flag.is_switch() || flag.is_positional()) return;
  option->type_name(flag.name.substr(flag.key().size() + 1))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::string without_value(const Argument& argument) {
  if (argument.flag == nullptr) return argument.text;
  if (argument.flag->is_positional()) return "value";
  return argument.flag->key() + (argument.flag->is_switch() ? "" : "=value");
}

[[noreturn]] void refuse_usage(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
  throw InputError(std::string(error.what()) + "; see `headlight " + name + "--help`");
}

// False if the words ask for the help or the version, which it then prints.
bool check_usage(CLI::App& app, std::vector<std::string> words) {
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  try {
    app.parse(words);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::RequiredError& error) {
    if (app.remaining_size(true) == 0) refuse_usage(app, error);
    refuse_usage(app, CLI::ExtrasError(app.remaining(true)));  // an unknown flag is the likelier cause
  } catch (const CLI::ParseError& error) {
    refuse_usage(app, error);
  }
}

void accept(const Argument& argument) {
  try {
    argument.flag->accept(argument.text);
  } catch (const InputError& error) {
    if (argument.flag->is_positional()) throw InputError(error.what() + advice_on(argument));
    throw InputError(argument.flag->key() + ": " + error.what());
  }
}

std::string version_text() {
  return "headlight " + version() + "\nSIMD target: " + simd_target() + "\nBLAS kernel: " + blas_kernel();
}

}  // namespace

void dispatch(int argc, char** argv) {
  CLI::App app("Trains small transformers on a CPU and shows what each attention head learned.", "headlight");
  app.set_version_flag("--version", version_text, "Print the version, the SIMD target and the BLAS kernel");
  app.footer("Start with:\n  headlight train --out runs/toy\n\nEach subcommand has its own --help.");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);

  const auto place = [](const CommandInfo& info) {
    return std::find(help_order.begin(), help_order.end(), info.name);
  };
  std::sort(commands().begin(), commands().end(),
            [&](const CommandInfo& a, const CommandInfo& b) { return place(a) < place(b); });

  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (!words.empty() && words.front() == "--") words.erase(words.begin());
  // As in `headlight --help train`, the subcommand may follow flags.
  const auto name = std::find_if(words.begin(), words.end(),
                                 [](const std::string& word) { return !word.starts_with('-'); });
  std::unique_ptr<Command> command;
  Flags flags;
  for (const CommandInfo& info : commands()) {
    CLI::App* subcommand = app.add_subcommand(info.name, info.summary)->footer(info.examples);
    if (name == words.end() || *name != info.name) continue;
    subcommand->get_help_ptr()->group(Flag().group);  // newer versions of CLI11 would give it another heading
    command = info.make();
    command->declare(flags);
    for (const Flag& flag : flags.all()) declare_flag(*subcommand, flag);
  }
  if (!command || name != words.begin()) {
    if (!check_usage(app, words)) return;
    std::cerr << app.help();
    throw InputError("name a subcommand first");
  }

  const std::vector<Argument> arguments = read_arguments(flags.all(), {words.begin() + 1, words.end()});
  words.resize(1);
  for (const Argument& argument : arguments) words.push_back(without_value(argument));
  if (!check_usage(app, words)) return;
  for (const Argument& argument : arguments) {
    if (argument.flag == nullptr) throw InputError(argument.text + " was not expected");
    accept(argument);
  }
  const auto computes = [](const Flag& flag) { return flag.key() == "--threads"; };
  if (std::any_of(flags.all().begin(), flags.all().end(), computes)) detail::warn_of_slow_blas();
  command->run();
}

}  // namespace headlight::cli
