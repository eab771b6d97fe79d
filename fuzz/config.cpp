#include "support.h"

#include <headlight/models/run_config.h>

void headlight::fuzz::read(std::string_view input) {
  const RunConfig config = parse_config(input);
  config.validate();
  const std::string saved = to_json(config);
  expect(to_json(parse_config(saved)) == saved, "a saved config reads back the same");
}
