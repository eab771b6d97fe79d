#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace headlight::detail {

// It starts at 0, and is the same one in every child that is forked afterwards.
using SharedCounter = std::shared_ptr<std::atomic<std::int64_t>>;
SharedCounter make_shared_counter();

// Forked processes that work for this one. What a child told its copy of the program's host would be lost, so
// each gets a host that passes messages to the parent and takes stops from it.
class ChildProcesses {
 public:
  using End = std::function<void(const std::string& death)>;  // empty if the work returned true

  ChildProcesses();
  ~ChildProcesses();  // stops any that are left, and waits for them
  ChildProcesses(const ChildProcesses&) = delete;
  ChildProcesses& operator=(const ChildProcesses&) = delete;

  void start(const std::function<bool()>& work, End end);
  void ask_to_stop() { *stop_ = 1; }
  void poll();  // delivers their messages, and calls the `end` of those that have ended
  int running() const { return static_cast<int>(running_.size()); }

 private:
  [[noreturn]] void be_child(const std::function<bool()>& work) const;
  void deliver_messages() const;

  pid_t parent_;
  SharedCounter stop_ = make_shared_counter();
  int inbox_ = -1;  // the two ends of a socket, which keeps each message whole
  int outbox_ = -1;
  std::map<pid_t, End> running_;
};

}  // namespace headlight::detail
