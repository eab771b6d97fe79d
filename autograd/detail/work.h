// How long work shows its progress and is stopped, without knowing who watches:
//
//   Work work("evaluating", batches.size());
//   for (const Batch& batch : batches) { ...; work.advance(); }
//
// With no Watcher on the thread, that does nothing. Don't use it inside a parallel region.
#pragma once

#include <headlight/autograd/error.h>

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

namespace headlight::detail {

// Unwinds work that its watcher has stopped.
class Stopped : public Error {
 public:
  Stopped() : Error("interrupted") {}
};

class Work;

// Watches this thread's work while it lives, in place of any earlier one.
class Watcher {
 public:
  using Stop = std::function<bool()>;
  using Sink = std::function<void(const Work* work)>;  // told of the outermost work, and null when that ends

  explicit Watcher(Stop stop = {}, Sink sink = {})
      : stop_(std::move(stop)), sink_(std::move(sink)), outer_(std::exchange(current, this)) {}
  ~Watcher() { current = outer_; }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

 private:
  friend class Work;
  static inline thread_local Watcher* current = nullptr;

  Stop stop_;
  Sink sink_;
  Watcher* outer_;
  const Work* outermost_ = nullptr;
};

class Work {
 public:
  // A total of 0 is unknown.
  explicit Work(std::string name, std::int64_t total = 0) : name_(std::move(name)), total_(total) {
    if (watcher_ != nullptr && watcher_->outermost_ == nullptr) watcher_->outermost_ = this;
  }
  ~Work() {
    if (watcher_ == nullptr || watcher_->outermost_ != this) return;
    watcher_->outermost_ = nullptr;
    if (watcher_->sink_) watcher_->sink_(nullptr);
  }
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  // Throws Stopped if the watcher asks for that.
  void advance(std::int64_t units = 1) {
    done_ += units;
    if (watcher_ == nullptr) return;
    if (watcher_->sink_) watcher_->sink_(watcher_->outermost_);
    if (watcher_->stop_ && watcher_->stop_()) throw Stopped();
  }

  const std::string& name() const { return name_; }
  std::int64_t done() const { return done_; }
  std::int64_t total() const { return total_; }

 private:
  std::string name_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  Watcher* watcher_ = Watcher::current;
};

}  // namespace headlight::detail
