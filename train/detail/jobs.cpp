#include <headlight/train/detail/jobs.h>

#include <headlight/autograd/error.h>
#include <headlight/train/detail/signals.h>

#include <omp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <thread>

namespace headlight::detail {
namespace {

pid_t start_child(const std::function<bool()>& work) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error(std::string("cannot start a process: ") + std::strerror(errno));
  if (child > 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGTERM);  // an orphan saves and stops
  bool succeeded = false;
  try {
    succeeded = getppid() == parent && work();
  } catch (...) {
    succeeded = false;  // an exception must not unwind into the parent's copy of the stack
  }
  static_cast<void>(std::fflush(nullptr));
  _exit(succeeded ? 0 : 1);
}

std::string cause_of_death(int status) {
  if (WIFSIGNALED(status))
    return std::string("its process was ended by a signal: ") + strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? ""
                                  : "its process ended with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

void run_in_children(std::size_t count, int at_once, const std::function<bool(std::size_t)>& work,
                     const std::function<void(std::size_t, const std::string&)>& done) {
  omp_pause_resource_all(omp_pause_soft);  // a child would wait forever for threads that fork does not copy
  std::map<pid_t, std::size_t> running;
  std::size_t next = 0;
  while (next < count || !running.empty()) {
    if (StopSignals::received()) {
      next = count;
      for (const auto& child : running) kill(child.first, SIGTERM);
    }
    for (; next < count && std::ssize(running) < at_once; ++next) {
      running[start_child([&] { return work(next); })] = next;
    }
    // Polling by id leaves the program's other children alone.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::erase_if(running, [&](const auto& child) {
      int status = 0;
      if (waitpid(child.first, &status, WNOHANG) == 0) return false;
      done(child.second, cause_of_death(status));
      return true;
    });
  }
}

}  // namespace headlight::detail
