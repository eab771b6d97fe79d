#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/hooks.h>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headlight {

struct detail::AttachedHook {  // exactly one of the three
  Editor editor;
  Observer observer;
  Observer gradient_observer;
};

namespace {

using WeakHook = std::weak_ptr<detail::AttachedHook>;

thread_local const detail::HookTrace::Visitor* hook_tracer = nullptr;

Tensor checked_edit(const Editor& editor, const Tensor& value) {
  Tensor edited = editor(value);
  if (edited.shape() != value.shape() || edited.dtype() != value.dtype()) {
    throw InputError(fmt::format("an editor must return what it was given, {} {}, but returned {} {}",
                                 to_string(value.dtype()), to_string(value.shape()),
                                 to_string(edited.dtype()), to_string(edited.shape())));
  }
  return edited;
}

Tensor report_gradient(const Tensor& value, const WeakHook& hook) {
  Op op("observe_gradient", {value, detail::gradient_anchor(value.dtype())});
  return op.record_differentiable(value, [hook](Gradients& g) {
    if (const auto attached = hook.lock()) {
      const NoTape unrecorded;
      attached->gradient_observer(detail::read_only(g.output()));
    }
    g.add(0, g.output());
    g.add(1, zeros({}, g.output().dtype()));
  });
}

}  // namespace

Tensor HookPoint::operator()(const Tensor& value) const {
  if (!watched()) return value;
  if (hook_tracer != nullptr) {
    (*hook_tracer)(*this, value);
    return value;
  }
  const detail::PoolVector<WeakHook> hooks(hooks_.begin(), hooks_.end());  // a hook may attach others
  Tensor result = value;
  for (const WeakHook& hook : hooks) {
    if (const auto attached = hook.lock(); attached && attached->editor)
      result = checked_edit(attached->editor, result);
  }
  for (const WeakHook& hook : hooks) {
    const auto attached = hook.lock();
    if (attached && attached->gradient_observer) result = report_gradient(result, hook);
    if (attached && attached->observer) {
      const NoTape unrecorded;
      attached->observer(detail::read_only(result));
    }
  }
  return result;
}

Hook HookPoint::observe(Observer observer) { return attach({.observer = std::move(observer)}); }
Hook HookPoint::edit(Editor editor) { return attach({.editor = std::move(editor)}); }
Hook HookPoint::observe_gradient(Observer observer) {
  return attach({.gradient_observer = std::move(observer)});
}

bool HookPoint::watched() const {
  if (hook_tracer != nullptr) return true;
  return std::any_of(hooks_.begin(), hooks_.end(), [](const WeakHook& hook) { return !hook.expired(); });
}

bool HookPoint::intercepted() const {
  if (hook_tracer != nullptr) return false;
  return std::any_of(hooks_.begin(), hooks_.end(), [](const WeakHook& hook) {
    const auto attached = hook.lock();
    return attached && (attached->editor || attached->gradient_observer);
  });
}

Hook HookPoint::attach(detail::AttachedHook hook) {
  std::erase_if(hooks_, [](const WeakHook& each) { return each.expired(); });
  Hook handle;
  handle.attached_ = std::make_shared<detail::AttachedHook>(std::move(hook));
  hooks_.push_back(handle.attached_);
  return handle;
}

detail::HookTrace::HookTrace(Visitor visitor)
    : visitor_(std::move(visitor)), outer_(std::exchange(hook_tracer, &visitor_)) {}

detail::HookTrace::~HookTrace() { hook_tracer = outer_; }

}  // namespace headlight
