// The only file that includes CLI11, which is slow to compile.
#include "arguments.h"

#include <headlight/autograd/error.h>
#include <headlight/report/terminal.h>
#include <headlight/train/program.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <iostream>
#include <string_view>

namespace headlight::cli {
namespace {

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

// Newer versions of CLI11 reflow a footer, which would break its example commands across lines.
void keep_footer_lines(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) {
    formatter.enable_footer_formatting(false);
  }
}

std::string without_value(const Argument& argument) {
  if (argument.flag == nullptr) return argument.text;
  if (argument.flag->is_positional()) return "value";
  return argument.flag->key() + (argument.flag->is_switch() ? "" : "=value");
}

[[noreturn]] void refuse_usage(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
  throw InputError(std::string(error.what()) + "; see `" + app.get_name() + " " + name + "--help`");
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
    if (argument.flag->is_positional()) throw error.within("", advice_on(argument));
    throw error.within(argument.flag->key() + ": ");
  }
}

std::string version_text() {
  return "headlight " + version() + "\nSIMD target: " + simd_target() + "\nBLAS kernel: " + blas_kernel();
}

std::string with_program_name(std::string examples, const std::string& name) {
  constexpr std::string_view stock = " headlight ";
  for (std::size_t at = 0; (at = examples.find(stock, at)) != std::string::npos; at += name.size() + 1)
    examples.replace(at + 1, stock.size() - 2, name);
  return examples;
}

}  // namespace

void dispatch(const Program& program, std::vector<std::string> words) {
  CLI::App app("Trains small transformers on a CPU and shows what each attention head learned.",
               program.name);
  app.set_version_flag("--version", version_text, "Print the version, the SIMD target and the BLAS kernel");
  app.footer("Start with:\n  " + program.name +
             " train --out runs/toy\n\nEach subcommand has its own --help.");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  keep_footer_lines(*app.get_formatter());

  if (!words.empty() && words.front() == "--") words.erase(words.begin());
  // As in `headlight --help train`, the subcommand may follow flags.
  const auto name = std::find_if(words.begin(), words.end(),
                                 [](const std::string& word) { return !word.starts_with('-'); });
  std::unique_ptr<Command> command;
  Flags flags;
  bool own_terminal = false;
  for (const CommandInfo& info : subcommands()) {
    CLI::App* subcommand =
        app.add_subcommand(info.name, info.summary)->footer(with_program_name(info.examples, program.name));
    std::unique_ptr<Command> each = info.make();
    each->set_program(program);
    Flags its_flags;
    each->declare(its_flags);
    check_flags_differ(its_flags,
                       info.name);  // of all, so that an author learns before a run stores the name
    if (name == words.end() || *name != info.name) continue;
    subcommand->get_help_ptr()->group(Flag().group);  // newer versions of CLI11 would give it another heading
    command = std::move(each);
    flags = std::move(its_flags);
    own_terminal = info.own_terminal;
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
  std::optional<TerminalScope> terminal(std::in_place);
  for (const Argument& argument : arguments) {
    if (argument.flag == nullptr) throw InputError(argument.text + " was not expected");
    accept(argument);
  }
  const auto computes = [](const Flag& flag) { return flag.key() == "--threads"; };
  if (std::any_of(flags.all().begin(), flags.all().end(), computes)) warn_of_slow_blas();
  if (own_terminal) terminal.reset();
  command->run();
}

}  // namespace headlight::cli
