#include <headlight/train/sweep/detail/jobs.h>

#include <headlight/train/sweep/detail/child_processes.h>

#include <chrono>
#include <thread>
#include <utility>

namespace headlight::detail {
namespace {

// The progress of all the jobs together.
class JobsProgress {
 public:
  explicit JobsProgress(std::size_t count)
      : work_("training the runs", units_per_job * static_cast<std::int64_t>(count)) {}

  // `counted` is what one job has added so far.
  void add(double share, std::int64_t& counted) {
    const auto units = static_cast<std::int64_t>(share * units_per_job);
    *done_ += units - std::exchange(counted, units);
  }
  void show() {
    const HostScope unstoppable(
        {.stop = [] { return false; }});  // a job stops by itself, where it can resume
    work_.advance(*done_ - work_.done());
  }

 private:
  static constexpr std::int64_t units_per_job = 1000;

  Work work_;
  SharedCounter done_ = make_shared_counter();
};

}  // namespace

void run_in_children(TrainingHost& host, std::size_t count, int at_once, const Job& work,
                     const JobEnd& done) {
  JobsProgress progress(count);
  ChildProcesses children;
  for (std::size_t next = 0; next < count || children.running() > 0;) {
    if (host.wants_stop()) {
      next = count;
      children.ask_to_stop();
    }
    for (; next < count && children.running() < at_once; ++next) {
      std::int64_t counted = 0;
      const ShareReport report = [&](double share) { progress.add(share, counted); };
      children.start([&] { return work(next, report); },
                     [&done, next](const std::string& death) { done(next, death); });
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // a core idles this long between two runs
    children.poll();
    progress.show();
  }
}

void run_in_turn(TrainingHost& host, std::size_t count, const Job& work, const JobEnd& done) {
  JobsProgress progress(count);
  for (std::size_t i = 0; i < count && !host.wants_stop(); ++i) {
    std::int64_t counted = 0;
    const HostScope stoppable({.stop = [&] { return host.wants_stop(); }});
    work(i, [&](double share) {
      progress.add(share, counted);
      progress.show();
    });
    done(i, "");
  }
}

}  // namespace headlight::detail
