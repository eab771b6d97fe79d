// Settings by their keys, so that a new one needs no binding.
#pragma once

#include "bindings.h"

#include <headlight/models/settings.h>

namespace headlight::python {

using SettingTexts = std::vector<std::pair<std::string, std::string>>;
using SettingValues = nb::typed<nb::dict, nb::str, SettingValue>;

SettingValues values_of(RunConfig config);

}  // namespace headlight::python
