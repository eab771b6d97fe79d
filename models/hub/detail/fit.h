// Which family can hold a model.
#pragma once

#include <headlight/models/hub/detail/family.h>

namespace headlight::detail {

struct FamilyFit {
  const Family* family;
  TransformerConfig config;  // as the family has it: perhaps with parts that the model lacks, which are zeros
};

// The first family that has the model's architecture, or else the first that has it once zeros are added. If
// there is none, the InputError names the settings that do not fit.
FamilyFit choose_family(const TransformerConfig& model);

}  // namespace headlight::detail
