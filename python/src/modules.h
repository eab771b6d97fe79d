// A module as Python holds it. The classes of ../headlight/nn each wrap one of these.
#pragma once

#include "callbacks.h"

#include <headlight/nn/module.h>

namespace headlight::python {

class ModuleRef {
 public:
  explicit ModuleRef(std::shared_ptr<Module> module, std::shared_ptr<const bool> lent = nullptr)
      : module_(std::move(module)), lent_(std::move(lent)) {}

  Module& get() const;                       // an InputError once its Lease has ended
  ModuleRef part(Module& descendant) const;  // which keeps this module alive
  std::shared_ptr<Module> shared() const;    // an InputError if it is only lent

  template <class M>
  M& as(const char* kind) const {
    if (auto* const module = dynamic_cast<M*>(&get())) return *module;
    throw InputError(std::string("this module is no ") + kind);
  }

 private:
  std::shared_ptr<Module> module_;
  std::shared_ptr<const bool> lent_;
};

// Lends Python a module that the library owns, such as a run's model, which Python might try to keep.
class Lease {
 public:
  explicit Lease(Module& module) : module_(module) {}
  ~Lease() { *lent_ = false; }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ModuleRef ref() const { return ModuleRef({std::shared_ptr<void>(), &module_}, lent_); }

 private:
  Module& module_;
  std::shared_ptr<bool> lent_ = std::make_shared<bool>(true);
};

}  // namespace headlight::python
