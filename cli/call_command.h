// A subcommand as a function, for a program that has its own way to take arguments and show results, as the
// Python package has. Link headlight::cli.
//
//   const CommandResult result = call_command({"inspect", {{"", "runs/toy"}, {"head", "1.0"}}});
#pragma once

#include <headlight/autograd/host.h>
#include <headlight/models/model_file.h>
#include <headlight/train/run.h>

namespace headlight {

struct CommandCall {
  std::string subcommand;                   // any but bench
  std::vector<Phrase::Argument> arguments;  // a switch takes "true" or "false"
  RunOptions options{};                     // as for run_command()
  const LoadedModel* model = nullptr;       // in place of loading MODEL, which then only names it
  std::optional<PairMetric> metric{};       // your own, for prompt pairs
  std::filesystem::path page{};             // if set, inspect writes a page of its analysis there
};

struct CommandResult {
  std::string text;  // what the command prints; for generate, the text with no escapes
  std::string json;  // what its --json prints; for train, the closing analysis
};

// Prints nothing but what the host leaves to the terminal. Errors are thrown, in the host's words.
CommandResult call_command(const CommandCall& call);

struct CommandKey {
  std::string key;  // "d_model"
  std::string help;
  bool is_switch = false;
};

std::vector<CommandKey> command_keys(const std::string& subcommand);  // all but the positional argument

}  // namespace headlight
