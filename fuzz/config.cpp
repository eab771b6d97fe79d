#include "support.h"

#include <headlight/models/run_config.h>
#include <headlight/nn/own_settings.h>

#include <mutex>

void headlight::fuzz::read(std::string_view input) {
  static std::once_flag once;
  std::call_once(once, [] {
    declare_settings(
        {{"experts", 4, ""}, {"balance", 0.01, ""}, {"shared", false, ""}, {"router", "top", ""}});
  });
  const RunConfig config = parse_config(input);
  config.validate();
  const std::string saved = to_json(config);
  expect(to_json(parse_config(saved)) == saved, "a saved config reads back the same");
}
