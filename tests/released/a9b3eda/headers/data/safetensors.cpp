#include <headlight/data/safetensors.h>

namespace headlight::released_data_safetensors {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::SafetensorsReader) > 0);
Type<headlight::SafetensorsReader> use_270(Type<const std::filesystem::path&> a0) {
  return headlight::SafetensorsReader(a0);
}
Type<std::vector<std::string>> use_271(const headlight::SafetensorsReader& self) { return self.names(); }
Type<bool> use_272(const headlight::SafetensorsReader& self, Type<const std::string&> a0) {
  return self.contains(a0);
}
Type<headlight::Shape> use_273(const headlight::SafetensorsReader& self, Type<const std::string&> a0) {
  return self.shape(a0);
}
Type<headlight::Tensor> use_274(const headlight::SafetensorsReader& self, Type<const std::string&> a0) {
  return self.read(a0);
}
Type<void> use_275(const headlight::SafetensorsReader& self, Type<const std::string&> a0,
                   Type<headlight::Tensor> a1) {
  return self.read_into(a0, std::move(a1));
}
Type<void> use_276(Type<const std::filesystem::path&> a0, Type<const std::vector<NamedTensor>&> a1) {
  return headlight::write_safetensors(a0, a1);
}
}  // namespace headlight::released_data_safetensors
