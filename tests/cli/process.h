// Runs the command as a user would.
#pragma once

#include <sys/types.h>

#include <functional>

#include "train/runs.h"

namespace headlight::testing {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);
Arguments words(const std::string& text);  // split at spaces

// The flags of a model that trains in milliseconds.
inline const Arguments tiny = words("--d-model 16 --heads 2 --d-ff 24 --context 12 --batch 5 --dropout 0.1");

struct Outcome {
  int status = 0;  // the exit status, or minus the signal that ended it
  std::string out;
  std::string err;
};

class Process {
 public:
  // `prepare` runs in the child, before the program starts.
  explicit Process(const Arguments& command, const std::function<void()>& prepare = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  void send(int signal) const;
  Outcome wait();  // fails the test rather than hang

 private:
  ScratchFolder streams_;
  pid_t id_;
};

Arguments command(const Arguments& arguments);
Outcome headlight(const Arguments& arguments, const std::function<void()>& prepare = {});
void succeed(const Arguments& arguments);

void wait_until(const std::function<bool()>& condition);
void wait_for_step(const fs::path& run, Index step);  // until the log has it

}  // namespace headlight::testing
