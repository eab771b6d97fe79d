#include "arguments.h"

#include <headlight/report/pattern_page.h>

namespace headlight::python {

void bind_pages(nb::module_& core) {
  core.def("write_pattern_page", [](const std::filesystem::path& file, const Tensor& patterns,
                                    const std::vector<std::string>& tokens, const std::string& title,
                                    const std::vector<std::string>& head_names) {
    write_pattern_page(file, patterns, tokens, {title, head_names});
  });
}

}  // namespace headlight::python
