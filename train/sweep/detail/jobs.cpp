#include <headlight/train/sweep/detail/jobs.h>

#include <headlight/autograd/host.h>
#include <headlight/train/detail/signals.h>

#include <omp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <thread>
#include <utility>

namespace headlight::detail {
namespace {

// The progress of all the jobs together, in memory that child processes share with their parent.
class JobsProgress {
 public:
  explicit JobsProgress(std::size_t count)
      : work_("training the runs", units_per_job * static_cast<std::int64_t>(count)) {
    void* const memory = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    done_ = new (memory) Counter(0);
  }
  ~JobsProgress() { munmap(done_, sizeof(Counter)); }
  JobsProgress(const JobsProgress&) = delete;
  JobsProgress& operator=(const JobsProgress&) = delete;

  // `counted` is what one job has added so far.
  void add(double share, std::int64_t& counted) {
    const auto units = static_cast<std::int64_t>(share * units_per_job);
    *done_ += units - std::exchange(counted, units);
  }
  void show() { work_.advance(*done_ - work_.done()); }

 private:
  using Counter = std::atomic<std::int64_t>;
  static constexpr std::int64_t units_per_job = 1000;

  Work work_;
  Counter* done_ = nullptr;
};

pid_t start_child(const std::function<bool()>& work) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error(std::string("cannot start a process: ") + std::strerror(errno));
  if (child > 0) return child;

  StopSignals::stop_with_parent(parent);  // an orphan saves and stops
  bool succeeded = false;
  try {
    succeeded = !StopSignals::received() && work();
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

void run_in_children(std::size_t count, int at_once, const Job& work, const JobEnd& done) {
  omp_pause_resource_all(omp_pause_soft);  // a child would wait forever for threads that fork does not copy
  std::map<pid_t, std::size_t> running;
  std::size_t next = 0;
  JobsProgress progress(count);
  while (next < count || !running.empty()) {
    if (StopSignals::received()) {
      next = count;
      for (const auto& child : running) kill(child.first, SIGTERM);
    }
    for (; next < count && std::ssize(running) < at_once; ++next) {
      std::int64_t counted = 0;
      const ShareReport report = [&](double share) { progress.add(share, counted); };
      running[start_child([&] { return work(next, report); })] = next;
    }
    // Polling by id leaves the program's other children alone.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::erase_if(running, [&](const auto& child) {
      int status = 0;
      if (waitpid(child.first, &status, WNOHANG) == 0) return false;
      done(child.second, cause_of_death(status));
      return true;
    });
    progress.show();
  }
}

void run_in_turn(std::size_t count, const Job& work, const JobEnd& done) {
  JobsProgress progress(count);
  for (std::size_t i = 0; i < count && !StopSignals::received(); ++i) {
    std::int64_t counted = 0;
    work(i, [&](double share) {
      progress.add(share, counted);
      progress.show();
    });
    done(i, "");
  }
}

}  // namespace headlight::detail
