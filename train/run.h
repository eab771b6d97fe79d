// A whole run in a folder, as `headlight train` makes it: settings, log, checkpoints, model and report.
//
//   Run run("runs/mine", preset("induction"), {.task = my_task, .roles = {my_role}});
//   std::cout << to_text(run.train());
#pragma once

#include <headlight/train/head_log.h>

namespace headlight {

struct RunOptions {
  std::optional<Task> task;  // your own, in place of the config's; it sets the vocabulary and the context
  std::vector<Role> roles;
  std::vector<Callback> callbacks;  // after each step, before it is logged; under mpirun, on every process
  bool overwrite = false;           // replace an earlier run in the folder
  bool quiet = false;               // print only warnings
  bool profile = false;
  std::function<void(const TaskInfo&)> announce_data;  // in place of printing its notes and warnings

  StepParts step;  // an objective, an optimizer and groups; give a resume the same

  // Logged at each probe, as their means over the validation rows. They run in evaluation mode, with no tape.
  std::map<std::string, BatchFunction<double>> metrics;

  std::vector<KeyCondition> conditions;  // for the heads' rules, beside the built-in ones
};

// Under mpirun, only rank 0's has more than the first two members.
struct RunResult {
  bool finished = false;  // false if Ctrl-C or SIGTERM stopped it, after a checkpoint
  Index step = 0;
  LogLine last_probe;
  Analysis analysis;
  std::string profile;  // the table, if it was asked for
};

class Run {
 public:
  // Checks everything before it touches the folder, and then holds the folder's lock while it lives.
  Run(const std::filesystem::path& folder, const RunConfig& config, RunOptions options = {});

  // Continues from the newest good checkpoint, to the same bits as an unbroken run. `changes` may set the
  // steps, the intervals, and a new place for the same data.
  static Run resume(const std::filesystem::path& folder, RunOptions options = {},
                    const std::vector<SettingChange>& changes = {});

  Run(Run&&) noexcept;
  ~Run();

  const RunConfig& config() const;  // with the vocabulary and the paths filled in
  const Task& task() const;
  SequenceLayer& module() const;  // hooks attached to it work during training
  Transformer& model() const;     // the same, or an InputError for an architecture of another class

  RunResult train();

 private:
  struct State;
  explicit Run(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// The settings of a checkpoint's run, with `fork` set: change them, and give them to Run.
RunConfig fork_config(const std::filesystem::path& checkpoint);

std::string to_text(const RunResult& result, bool color = false);  // the heads, the circuit and the loss

}  // namespace headlight
