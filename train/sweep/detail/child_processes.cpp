#include <headlight/train/sweep/detail/child_processes.h>

#include <headlight/autograd/host.h>
#include <headlight/train/signals.h>

#include <omp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <utility>

namespace headlight::detail {
namespace {

constexpr std::size_t longest_message = std::size_t{1} << 14;

[[noreturn]] void refuse_process() {
  throw Error(std::string("cannot start a process: ") + std::strerror(errno));
}

std::string cause_of_death(int status) {
  if (WIFSIGNALED(status))
    return std::string("its process was ended by a signal: ") + strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? ""
                                  : "its process ended with status " + std::to_string(WEXITSTATUS(status));
}

// Work asks whether to stop far more often than is worth a system call.
class ParentWatch {
 public:
  explicit ParentWatch(pid_t parent) : parent_(parent) {}

  bool is_gone() {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_look_) {
      is_gone_ = getppid() != parent_;
      next_look_ = now + std::chrono::milliseconds(1);
    }
    return is_gone_;
  }

 private:
  pid_t parent_;
  std::chrono::steady_clock::time_point next_look_;
  bool is_gone_ = false;
};

}  // namespace

SharedCounter make_shared_counter() {
  using Counter = SharedCounter::element_type;
  void* const memory = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) Counter(0), [](Counter* counter) { munmap(counter, sizeof(Counter)); }};
}

ChildProcesses::ChildProcesses() : parent_(getpid()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data()) != 0) refuse_process();
  inbox_ = ends[0];
  outbox_ = ends[1];
}

ChildProcesses::~ChildProcesses() {
  ask_to_stop();
  close(inbox_);  // so that no child waits for room in it
  close(outbox_);
  for (const auto& child : running_) {
    while (waitpid(child.first, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

void ChildProcesses::start(const std::function<bool()>& work, End end) {
  omp_pause_resource_all(omp_pause_soft);  // a child would wait forever for threads that fork does not copy
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = current_host().fork ? current_host().fork() : fork();
  if (child < 0) refuse_process();
  if (child == 0) be_child(work);
  running_[child] = std::move(end);
}

void ChildProcesses::be_child(const std::function<bool()>& work) const {
  close(inbox_);
  const auto pass_on = [this](const Message& message) {
    const std::string packet = static_cast<char>(message.kind) + message.text.substr(0, longest_message - 1);
    while (send(outbox_, packet.data(), packet.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
  };
  // An orphan saves and stops too.
  ParentWatch parent(parent_);
  const auto must_stop = [&] { return *stop_ != 0 || parent.is_gone() || StopSignals::received(); };
  bool succeeded = false;
  try {
    const HostScope host({.message = pass_on, .progress = [](const Work* /*work*/) {}, .stop = must_stop});
    succeeded = must_stop() || work();
  } catch (...) {
    succeeded = false;  // an exception must not unwind into the parent's copy of the stack
  }
  static_cast<void>(std::fflush(nullptr));
  _exit(succeeded ? 0 : 1);
}

void ChildProcesses::deliver_messages() const {
  std::array<char, longest_message> packet{};
  for (ssize_t size = 0; (size = recv(inbox_, packet.data(), packet.size(), MSG_DONTWAIT)) > 0;) {
    const bool is_warning = packet[0] == static_cast<char>(Message::Kind::warning);
    (is_warning ? send_warning : send_note)(std::string(packet.data() + 1, size - 1));
  }
}

// Waiting by id leaves the program's other children alone.
void ChildProcesses::poll() {
  deliver_messages();
  for (auto child = running_.begin(); child != running_.end();) {
    int status = 0;
    if (waitpid(child->first, &status, WNOHANG) == 0) {
      ++child;
      continue;
    }
    const End end = std::move(child->second);
    child = running_.erase(child);
    deliver_messages();  // its last words
    end(cause_of_death(status));
  }
}

}  // namespace headlight::detail
