#include <headlight/autograd/detail/named.h>
#include <headlight/autograd/tape.h>

#include <fmt/format.h>

#include <map>

namespace headlight::detail {

void load_named(const std::vector<NamedTensor>& targets, const std::vector<NamedTensor>& values,
                const char* kind) {
  std::map<std::string_view, Tensor> unused;
  for (const auto& [name, value] : values) {
    if (!unused.emplace(name, value).second)
      throw InputError(fmt::format("the {} \"{}\" is given twice", kind, name));
  }
  std::vector<Tensor> sources;
  for (const auto& [name, target] : targets) {
    const auto entry = unused.extract(name);
    if (entry.empty()) throw InputError(fmt::format("the {} \"{}\" is missing", kind, name));
    const Tensor& value = sources.emplace_back(entry.mapped());
    if (value.shape() != target.shape() || value.dtype() != target.dtype()) {
      throw InputError(fmt::format("the {} \"{}\" should be {} {}, but is {} {}", kind, name,
                                   to_string(target.dtype()), to_string(target.shape()),
                                   to_string(value.dtype()), to_string(value.shape())));
    }
  }
  if (!unused.empty())
    throw InputError(fmt::format("there is no {} named \"{}\"", kind, unused.begin()->first));
  const NoTape meant_as_values;
  for (std::size_t i = 0; i < targets.size(); ++i) Tensor(targets[i].tensor).assign(sources[i]);
}

}  // namespace headlight::detail
