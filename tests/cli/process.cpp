#include "process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iterator>
#include <sstream>

namespace headlight::testing {

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Arguments words(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

Process::Process(const Arguments& command, const std::function<void()>& prepare) {
  std::vector<char*> arguments;
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  write_file(streams_ / "out", "");
  write_file(streams_ / "err", "");
  id_ = fork();
  if (id_ == 0) {
    dup2(open((streams_ / "out").c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(open((streams_ / "err").c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    setenv("OMP_NUM_THREADS", "1", 1);
    [[maybe_unused]] const int program = open(arguments[0], O_RDONLY | O_CLOEXEC);
    if (prepare) prepare();
#ifdef __APPLE__
    execv(arguments[0], arguments.data());
#else
    fexecve(program, arguments.data(), environ);  // `prepare` may have given up the right to reach the path
#endif
    _exit(127);
  }
  REQUIRE(id_ > 0);
}

Process::~Process() {
  if (id_ <= 0) return;
  send(SIGTERM);
  waitpid(id_, nullptr, 0);
}

void Process::send(int signal) const {
  if (id_ > 0) kill(id_, signal);
}

Outcome Process::wait() {
  int status = 0;
  wait_until([&] { return waitpid(id_, &status, WNOHANG) != 0; });
  id_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(streams_ / "out"),
          read_file(streams_ / "err")};
}

Arguments command(const Arguments& arguments) { return Arguments{HEADLIGHT_COMMAND} + arguments; }

Outcome headlight(const Arguments& arguments, const std::function<void()>& prepare) {
  return Process(command(arguments), prepare).wait();
}

void succeed(const Arguments& arguments) {
  const Outcome outcome = headlight(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
}

void wait_until(const std::function<bool()>& condition) {
  constexpr int patience_ms = 600'000;
  for (int waited_ms = 0; !condition(); ++waited_ms) {
    if (waited_ms == patience_ms) FAIL("waited for ten minutes");
    usleep(1000);
  }
}

void wait_for_step(const fs::path& run, Index step) {
  const std::string line = "{\"step\":" + std::to_string(step) + ",";
  wait_until([&] { return fs::exists(run / "log.jsonl") && contains(read_file(run / "log.jsonl"), line); });
}

}  // namespace headlight::testing
