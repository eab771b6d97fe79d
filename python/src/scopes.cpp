#include "scopes.h"

#include "arguments.h"

#include <headlight/autograd/profiler.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/runtime.h>
#include <headlight/autograd/tape.h>
#include <headlight/autograd/terms.h>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headlight::python {
namespace {

struct ScopeStack {
  ~ScopeStack() { close_from(0); }

  // Closing a tape frees Python objects, whose finalizers may open scopes.
  void close_from(std::size_t place) {
    while (open.size() > place) {
      const std::shared_ptr<void> closing = std::move(open.back());
      open.pop_back();
    }
  }

  std::vector<std::shared_ptr<void>> open;
  std::size_t floor = 0;
};
thread_local ScopeStack scope_stack;

// A tape that is left open holds Python objects, so it is closed while Python still knows the thread.
void close_scopes_with_thread() {
  constexpr const char* key = "headlight.scopes";
  const auto of_thread = nb::borrow<nb::dict>(PyThreadState_GetDict());
  if (of_thread.contains(key)) return;
  of_thread[key] = nb::capsule(&scope_stack, [](void* stack) noexcept {
    if (stack == &scope_stack) scope_stack.close_from(0);  // after fork(), one thread clears all the others
  });
}

template <class Scope>
class With {
 public:
  template <class... Arguments>
  explicit With(const char* name, Arguments... arguments)
      : name_(name), open_([=] { return std::make_shared<Scope>(arguments...); }) {}

  void enter() {
    if (!scope_.expired()) refuse("is open already; make a new one for each `with`");
    close_scopes_with_thread();
    std::shared_ptr<Scope> scope = open_();
    scope_ = scope;
    scope_stack.open.push_back(std::move(scope));
  }

  void exit() {
    if (!scope_.expired()) scope_stack.close_from(place());
  }

  Scope& get() const { return *static_cast<Scope*>(scope_stack.open[place()].get()); }

 private:
  std::size_t place() const {
    if (scope_.expired()) refuse("is not open; use it inside its `with` block");
    const auto is_mine = [&](const auto& open) {
      return !open.owner_before(scope_) && !scope_.owner_before(open);
    };
    const std::size_t found = std::ranges::find_if(scope_stack.open, is_mine) - scope_stack.open.begin();
    if (found == scope_stack.open.size()) refuse("belongs to another thread; give each thread its own");
    if (found < scope_stack.floor) refuse("was opened outside this hook, layer or op; use it there");
    return found;
  }

  [[noreturn]] void refuse(const char* problem) const {
    throw InputError(fmt::format("this {} {}", name_, problem));
  }

  const char* name_;
  std::function<std::shared_ptr<Scope>()> open_;
  std::weak_ptr<Scope> scope_;
};

template <class Scope, class... Arguments, class... Names>
nb::class_<With<Scope>> context_manager(nb::module_& core, const char* name, const char* help,
                                        Names... names) {
  using Manager = With<Scope>;
  return nb::class_<Manager>(core, name, help)
      .def(
          "__init__",
          [name](Manager* self, Arguments... arguments) { new (self) Manager(name, arguments...); }, names...)
      .def(
          "__enter__",
          [](Manager& self) -> Manager& {
            self.enter();
            return self;
          },
          nb::rv_policy::none)
      .def("__exit__", [](Manager& self, const nb::args& /*error*/) { self.exit(); })
      .def("__repr__", [name](const Manager& /*self*/) { return fmt::format("<headlight.{}>", name); });
}

struct Bf16Scope : PrecisionScope {
  explicit Bf16Scope(bool enabled) : PrecisionScope(enabled ? Precision::bf16 : Precision::f32) {}
};

}  // namespace

ScopeFloor::ScopeFloor() : outer_(std::exchange(scope_stack.floor, scope_stack.open.size())) {}
ScopeFloor::~ScopeFloor() { scope_stack.close_from(std::exchange(scope_stack.floor, outer_)); }

void bind_scopes(nb::module_& core) {
  // The main thread is cleared only after the modules.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { scope_stack.close_from(0); }));

  context_manager<Tape>(
      core, "Tape",
      "Records this thread's ops inside `with hl.Tape() as tape:`. Nothing is recorded outside one.")
      .def(
          "backward",
          [](const With<Tape>& self, const Tensor& loss, const MaybeTensor& upstream) {
            const Tensor given = or_undefined(upstream);
            given.defined() ? self.get().backward(loss, given) : self.get().backward(loss);
          },
          "loss"_a, "upstream"_a = nb::none(),
          "Adds d loss / d leaf to every leaf's grad. A tape runs backward once.")
      .def(
          "leaves", [](const With<Tape>& self) { return self.get().leaves(); },
          "The leaves that the recorded ops use.")
      .def_static("recording", &Tape::recording, "Whether this thread's ops are being recorded now.");

  context_manager<NoTape>(core, "NoTape", "Records nothing inside its `with` block, even within a Tape.");
  context_manager<RandomScope, std::uint64_t>(
      core, "RandomScope", "Seeds random tensors, new modules and dropout inside its `with` block.",
      "seed"_a);
  context_manager<Bf16Scope, bool>(
      core, "Bf16Scope", "Rounds products with weights to bf16 inside its `with` block, if the CPU can.",
      "enabled"_a = true);

  context_manager<LossTerms>(
      core, "LossTerms",
      "Collects add_loss() and log_value() inside its `with` block, for a loop of your own.")
      .def(
          "added_to",
          [](const With<LossTerms>& self, const Tensor& loss) { return self.get().added_to(loss); }, "loss"_a,
          "The loss with the terms added.")
      .def(
          "values", [](const With<LossTerms>& self) { return self.get().values(); },
          "The terms and the logged values, by name.");

  context_manager<Profiler>(core, "Profiler", "Times each op inside its `with` block.")
      .def(
          "table", [](const With<Profiler>& self) { return self.get().table(); },
          "The ops so far, slowest first.");
}

}  // namespace headlight::python
