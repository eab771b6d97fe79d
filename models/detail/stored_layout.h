// A model's ExampleLayout in its file. docs/formats.md describes it.
#pragma once

#include <headlight/data/example_layout.h>
#include <headlight/data/hdf5.h>

namespace headlight::detail {

void write_layout(Hdf5Writer& out, const ExampleLayout& layout);

// Null if the file has none.
std::shared_ptr<const ExampleLayout> read_layout(const Hdf5Reader& in, const std::string& source,
                                                 Index vocabulary);

}  // namespace headlight::detail
