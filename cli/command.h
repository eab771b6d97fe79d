// A subcommand is one file, and a name in the lists below and in command.cpp:
//
//   class Eval : public Command {
//     void declare(Flags& flags) override { flags.model(model_); flags.toggle("--json", json_, "..."); }
//     void run() override { ... }
//   };
//   CommandInfo eval_command() { return {.name = "eval", .make = make_command<Eval>, .summary = "..."}; }
//
// Results go to stdout and progress to stderr. An InputError exits with status 2, any other with 1.
#pragma once

#include <headlight/autograd/runtime.h>
#include <headlight/autograd/shape.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace headlight {
struct CommandCall;
struct CommandResult;
struct LoadedModel;
struct RunOptions;
}  // namespace headlight

namespace headlight::cli {

struct Flag {
  std::string name;  // "--out DIR" takes a value, "--json" takes none, and "MODEL" is positional
  std::string help;
  std::function<void(const std::string& text)> accept;
  bool required = false;
  bool repeatable = false;
  std::string group = "Options";  // its heading in --help; empty to leave it out

  std::string key() const { return name.substr(0, name.find(' ')); }  // "--out"
  bool is_positional() const { return !name.starts_with('-'); }
  bool is_switch() const { return !is_positional() && key() == name; }
};

std::string canonical_name(std::string_view typed);  // "--d-model" for "--D_model"
std::string flag_name(const std::string& key);       // and for "d_model"
std::string setting_key(std::string_view flag);      // "d_model" for "--d-model"

// Our own text, with each --flag and --flag=VALUE in the host's words.
std::string worded(std::string_view text);
[[noreturn]] void refuse(std::string_view text);  // throws that as an InputError

// Each throws an InputError that says what it expected.
void parse(const std::string& text, std::string& value);
void parse(const std::string& text, std::filesystem::path& value);
void parse(const std::string& text, int& value);
void parse(const std::string& text, Index& value);
void parse(const std::string& text, std::uint64_t& value);
void parse(const std::string& text, double& value);
void parse(const std::string& text, std::vector<std::int32_t>& values);  // "1,2,3" or "[1, 2, 3]"

template <class T>
void parse(const std::string& text, std::optional<T>& value) {
  parse(text, value.emplace());
}

class Flags {
 public:
  // The reference is valid until the next flag is added: flags.add("--out DIR", out_, "...").required = true.
  template <class T>
  Flag& add(std::string name, T& value, std::string help) {
    return add({std::move(name), std::move(help), [&value](const std::string& text) { parse(text, value); }});
  }
  Flag& add(std::string name, std::vector<std::string>& values, std::string help);  // may be repeated
  Flag& add(Flag flag);
  Flag& toggle(std::string name, bool& value, std::string help);

  void model(std::string& model);  // the required positional MODEL
  void threads();                  // --threads N, which calls set_threads

  const std::vector<Flag>& all() const { return flags_; }

 private:
  std::vector<Flag> flags_;
};

// Throws if a declared setting repeats one of the subcommand's flags.
void check_flags_differ(const Flags& flags, const std::string& subcommand);

// The program that the command runs in.
struct Program {
  std::string name;
  const RunOptions* options = nullptr;  // its own task, roles and other parts

  // Set by call_command(), which takes the result in place of the terminal.
  const CommandCall* call = nullptr;
  CommandResult* result = nullptr;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  virtual void run() = 0;

  void set_program(const Program& program) { program_ = program; }

 protected:
  const RunOptions& own() const { return *program_.options; }  // what run_command() was given
  const CommandCall* call() const { return program_.call; }    // null on a terminal

  std::shared_ptr<const LoadedModel> open_model(const std::string& name) const;  // or the call's

  // A terminal gets one of the two forms, and a call both.
  using Form = std::function<std::string()>;
  void present(const Form& text, const Form& json, bool as_json) const;
  void present(const std::string& text) const;

  void note_written(const std::filesystem::path& file) const;  // on a terminal

 private:
  Program program_;
};

struct CommandInfo {
  std::string name;
  std::unique_ptr<Command> (*make)() = nullptr;
  std::string summary;        // one line
  std::string examples;       // the end of its --help; " headlight " there becomes the program's name
  bool own_terminal = false;  // run() gets no TerminalScope, so that a Run can make its own and draw a bar
};

template <class C>
std::unique_ptr<Command> make_command() {
  return std::make_unique<C>();
}

CommandInfo train_command();
CommandInfo inspect_command();
CommandInfo circuit_command();
CommandInfo eval_command();
CommandInfo report_command();
CommandInfo generate_command();
CommandInfo export_command();
CommandInfo sweep_command();
CommandInfo describe_command();
CommandInfo bench_command();
std::vector<CommandInfo> subcommands();

// Runs the subcommand that the arguments name, or prints the help or the version.
void dispatch(const Program& program, std::vector<std::string> words);

}  // namespace headlight::cli
