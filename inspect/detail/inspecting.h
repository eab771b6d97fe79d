// An analysis attaches hooks and changes modes, which belong to the module. So threads take turns.
#pragma once

#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>
#include <headlight/inspect/view.h>

#include <atomic>
#include <mutex>
#include <thread>

namespace headlight::detail {

// Shared by all the views of one module.
struct ModuleUse {
  std::recursive_mutex turn;
  Index analyses = 0;                     // that the thread whose turn it is has under way
  std::weak_ptr<std::thread::id> editor;  // the thread that has editors attached outside any analysis
  std::atomic<Index> epoch = 0;           // changes when a view's pass begins or ends
};

std::shared_ptr<ModuleUse> use_of(const Module& module);

// An analysis has the module to itself, runs without dropout, and records nothing on a training step's tape.
class Inspecting {
 public:
  explicit Inspecting(const ModelView& model);
  ~Inspecting();
  Inspecting(const Inspecting&) = delete;
  Inspecting& operator=(const Inspecting&) = delete;

 private:
  std::shared_ptr<ModuleUse> use_;
  std::lock_guard<std::recursive_mutex> turn_;
  EvalScope evaluating_;
  NoTape no_tape_;
  LossTerms unused_terms_;
};

// Marks one pass, so that hooks count its visits from 0 even if the last one was cut short.
class OnePass {
 public:
  explicit OnePass(const ModelView& model);
  ~OnePass();
  OnePass(const OnePass&) = delete;
  OnePass& operator=(const OnePass&) = delete;

 private:
  std::shared_ptr<ModuleUse> use_;
  std::lock_guard<std::recursive_mutex> turn_;
};

}  // namespace headlight::detail
