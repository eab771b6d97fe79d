// What the readers and writers of stored settings agree on.
#pragma once

#include <headlight/autograd/error.h>
#include <headlight/models/run_config.h>

namespace headlight::detail {

// The model's settings alone, for a model that no run trained. parse_config reads them.
std::string model_to_json(const TransformerConfig& model);

// Not damage: the file may be sound, but this release, program or machine cannot use it. A reader must stop
// here, and never pass over the file for an older one.
class UnusableModelError : public InputError {
 public:
  using InputError::InputError;
};

void check_format_version(std::int64_t version, const std::string& source);

}  // namespace headlight::detail
