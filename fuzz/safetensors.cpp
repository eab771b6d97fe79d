#include "support.h"

#include <headlight/data/safetensors.h>

// An input that starts with { is an index, a zero byte and a shard. Any other is one file.
void headlight::fuzz::read(std::string_view input) {
  const bool sharded = input.starts_with("{\"");
  const auto index = sharded ? as_file("index.json", take_part(input)) : "";
  const auto file = as_file("shard", input);
  const SafetensorsReader reader(sharded ? index : file);
  for (const std::string& name : reader.names()) {
    const Tensor values = reader.read(name);
    expect(values.shape() == reader.shape(name), "a tensor has the header's shape");
    expect(2 * values.count() <= std::ssize(input), "a tensor fits in its file");
  }
}
