// Runs a test under other run-time settings, and puts them back.
#pragma once

#include <doctest/doctest.h>
#include <headlight/autograd/error.h>
#include <headlight/autograd/runtime.h>

#include <string>

namespace headlight::testing {

class RestoreRuntime {
 public:
  RestoreRuntime() = default;
  RestoreRuntime(const RestoreRuntime&) = delete;
  RestoreRuntime& operator=(const RestoreRuntime&) = delete;
  ~RestoreRuntime() {
    set_threads(threads_);
    set_simd_target(target_);
  }

 private:
  int threads_ = threads();
  std::string target_ = simd_target();
};

template <class Test>
void on_every_target(const Test& test) {
  const RestoreRuntime restore;
  for (const std::string& target : simd_targets()) {
    CAPTURE(target);
    set_simd_target(target);
    test();
  }
}

// Whether the action throws an E whose message has each of the words.
template <class E = InputError, class Action>
bool refuses(const Action& action, std::initializer_list<std::string> words = {}) {
  try {
    action();
  } catch (const E& error) {
    const std::string message = error.what();
    for (const std::string& word : words) {
      if (message.find(word) != std::string::npos) continue;
      MESSAGE("'" << word << "' is not in: " << message);
      return false;
    }
    return true;
  }
  return false;
}

}  // namespace headlight::testing
