// The only file that includes CLI11, which is slow to compile.
#include "command.h"

#include <headlight/autograd/error.h>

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

void bind_flag(CLI::App& app, const Flag& flag) {
  const std::size_t space = flag.name.find(' ');
  const std::string name = flag.name.substr(0, space);
  const auto accept = [flag, name](const std::string& text) {
    try {
      flag.accept(text);
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  };
  if (name.starts_with('-') && space == std::string::npos) {
    const auto toggle = [accept](std::int64_t count) { accept(count > 0 ? "true" : "false"); };
    app.add_flag_function(name, toggle, flag.help)->group(flag.group);
    return;
  }
  const auto accept_each = [accept](const CLI::results_t& texts) {
    std::for_each(texts.begin(), texts.end(), accept);
    return true;
  };
  CLI::Option* option = app.add_option(name, CLI::callback_t(accept_each), flag.help);
  option->required(flag.required)->group(flag.group);
  if (space != std::string::npos) option->type_name(flag.name.substr(space + 1));
  // The last of a repeated flag wins, so that a script can append to a base command.
  if (name.starts_with('-'))
    option->multi_option_policy(flag.repeatable ? CLI::MultiOptionPolicy::TakeAll
                                                : CLI::MultiOptionPolicy::TakeLast);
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

  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> subcommands;
  for (const CommandInfo& info : commands()) {
    CLI::App* subcommand = app.add_subcommand(info.name, info.summary)->footer(info.examples);
    Flags flags;
    subcommands.emplace_back(subcommand, info.make()).second->declare(flags);
    for (const Flag& flag : flags.all()) bind_flag(*subcommand, flag);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw InputError(std::string(error.what()) + "; see `headlight " + name + "--help`");
  }
  for (const auto& [subcommand, command] : subcommands) {
    if (subcommand->parsed()) return command->run();
  }
  std::cerr << app.help();
  throw InputError("name a subcommand");
}

}  // namespace headlight::cli
