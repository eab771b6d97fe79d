#pragma once

#include <headlight/autograd/tensor.h>

#include <functional>

namespace headlight {

using Observer = std::function<void(const Tensor&)>;  // gets a read-only view, which it may keep
using Editor = std::function<Tensor(const Tensor&)>;  // returns a replacement of the same shape

namespace detail {
struct AttachedHook;
}

// Keeps a hook attached. It may outlive the module.
class [[nodiscard]] Hook {
 public:
  Hook() = default;
  Hook(Hook&&) = default;
  Hook& operator=(Hook&&) = default;

 private:
  friend class HookPoint;
  std::shared_ptr<detail::AttachedHook> attached_;
};

// What the axes of a hook point's value mean. Axis 0 is the batch, and -1 marks an axis that it lacks.
struct HookAxes {
  int position = 1;  // in a pattern, the query's
  int head = -1;
  int key = -1;

  // [batch, position, ...], [batch, position, head, ...] and [batch, head, query, key].
  static constexpr HookAxes stream() { return {}; }
  static constexpr HookAxes per_head() { return {.position = 1, .head = 2}; }
  static constexpr HookAxes pattern() { return {.position = 2, .head = 1, .key = 3}; }
};

// A named place in a forward pass: x = hook_point(x). Editors run first, in the order they were attached, so
// observers see the value that flows on.
class HookPoint {
 public:
  HookPoint() = default;
  explicit HookPoint(HookAxes axes) : axes_(axes) {}

  Tensor operator()(const Tensor& value) const;
  const HookAxes& axes() const { return axes_; }

  Hook observe(Observer observer);
  Hook edit(Editor editor);
  Hook observe_gradient(Observer observer);  // called in the backward pass with d loss / d value

  // A module that normally skips this value computes it on the side when it is only watched, so that
  // watching changes no bit, and in line when it is intercepted.
  bool watched() const;      // has any hook
  bool intercepted() const;  // has an editor or a gradient observer

 private:
  Hook attach(detail::AttachedHook hook);
  std::vector<std::weak_ptr<detail::AttachedHook>> hooks_;
  HookAxes axes_;
};

namespace detail {
// While one lives, this thread's passes show it every hook point's value, and pass over the attached hooks.
class HookTrace {
 public:
  using Visitor = std::function<void(const HookPoint& point, const Tensor& value)>;
  explicit HookTrace(Visitor visitor);
  ~HookTrace();
  HookTrace(const HookTrace&) = delete;
  HookTrace& operator=(const HookTrace&) = delete;

 private:
  Visitor visitor_;
  const Visitor* outer_;
};
}  // namespace detail

}  // namespace headlight
