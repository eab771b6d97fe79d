#pragma once

#include "modules.h"

#include <headlight/models/model_file.h>

namespace headlight::python {

// A whole model, with its tokenizer and its run.
struct ModelRef {
  ModuleRef module;
  std::shared_ptr<const LoadedModel> loaded;

  const LoadedModel& get() const {
    module.get();  // which may have been only lent
    return *loaded;
  }
};

}  // namespace headlight::python
