// A module that a Python object made, and whose forward pass that object may override.
#pragma once

#include "modules.h"

#include <headlight/inspect/view.h>

#include <new>

namespace headlight::python {

class Script : public ModelView::Described {
 public:
  void attach(nb::handle object, bool overrides_forward);
  nb::object object() const { return object_.target(); }  // or None

  virtual Tensor stock_forward(const Tensor& x, const AttentionInputs& inputs) = 0;  // for super().forward()
  ModelView::Parts parts() override;

  // For a registered layer, which the library takes as a unique_ptr. Until that is deleted it keeps the
  // module alive, and the Python object too, unless a Python model takes that over.
  static std::unique_ptr<Module> hand_over(const ModuleRef& module, nb::handle object);
  Held take_object() { return std::move(handed_object_); }

 protected:
  void take_back();
  bool overrides_forward() const { return overrides_forward_; }
  Tensor python_forward(const Tensor& x) const;
  Tensor python_forward(const Tensor& x, const AttentionInputs& inputs) const;

 private:
  Callable object_;
  bool overrides_forward_ = false;
  std::shared_ptr<Module> handed_module_;
  Held handed_object_;
};

// Inputs are what Base::forward takes beside its tensor.
template <class Base, class... Inputs>
class Scripted final : public Base, public Script {
 public:
  template <class... Arguments>
  explicit Scripted(const Arguments&... arguments) : Base(arguments...) {}

  // Only hand_over()'s pointer is ever deleted. The shared_ptr from make_shared destroys the module.
  static void operator delete(Scripted* self, std::destroying_delete_t /*tag*/) { self->take_back(); }

  Tensor forward(const Tensor& x, const Inputs&... inputs) override {
    return overrides_forward() ? python_forward(x, inputs...) : base_forward(x, inputs...);
  }

  Tensor stock_forward(const Tensor& x, [[maybe_unused]] const AttentionInputs& inputs) override {
    return base_forward(x, static_cast<const Inputs&>(inputs)...);
  }

 private:
  Tensor base_forward([[maybe_unused]] const Tensor& x, [[maybe_unused]] const Inputs&... inputs) {
    if constexpr (std::is_abstract_v<Base>) {
      throw InputError("this layer has no forward(); define one in its class");
    } else {
      return Base::forward(x, inputs...);
    }
  }
};

}  // namespace headlight::python
