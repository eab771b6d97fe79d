#include <headlight/data/hdf5.h>

namespace headlight::released_data_hdf5 {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::Hdf5Writer) > 0);
Type<headlight::Hdf5Writer> use_245(Type<const std::filesystem::path&> a0) {
  return headlight::Hdf5Writer(a0);
}
Type<void> use_246(headlight::Hdf5Writer& self, Type<const std::string&> a0,
                   Type<const headlight::Tensor&> a1) {
  return self.write(a0, a1);
}
Type<void> use_247(headlight::Hdf5Writer& self, Type<const std::string&> a0,
                   Type<const headlight::Tensor&> a1) {
  return self.append(a0, a1);
}
Type<void> use_248(headlight::Hdf5Writer& self, Type<const std::string&> a0, Type<std::string_view> a1) {
  return self.write_text(a0, std::move(a1));
}
Type<void> use_249(headlight::Hdf5Writer& self, Type<const std::string&> a0, Type<std::int64_t> a1) {
  return self.set_attribute(a0, std::move(a1));
}
Type<void> use_250(headlight::Hdf5Writer& self, Type<const std::string&> a0, Type<std::int64_t> a1,
                   Type<const std::string&> a2) {
  return self.set_attribute(a0, std::move(a1), a2);
}
Type<void> use_251(headlight::Hdf5Writer& self, Type<const std::string&> a0, Type<std::string_view> a1) {
  return self.set_attribute(a0, std::move(a1));
}
Type<void> use_252(headlight::Hdf5Writer& self, Type<const std::string&> a0, Type<std::string_view> a1,
                   Type<const std::string&> a2) {
  return self.set_attribute(a0, std::move(a1), a2);
}
Type<void> use_253(headlight::Hdf5Writer& self) { return self.commit(); }
static_assert(sizeof(headlight::Hdf5Reader) > 0);
Type<headlight::Hdf5Reader> use_254(Type<const std::filesystem::path&> a0) {
  return headlight::Hdf5Reader(a0);
}
Type<bool> use_255(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.contains(a0);
}
Type<std::vector<std::string>> use_256(const headlight::Hdf5Reader& self) { return self.names(); }
Type<std::vector<std::string>> use_257(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.names(a0);
}
Type<headlight::Shape> use_258(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.shape(a0);
}
Type<headlight::DType> use_259(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.dtype(a0);
}
Type<headlight::Tensor> use_260(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.read(a0);
}
Type<void> use_261(const headlight::Hdf5Reader& self, Type<const std::string&> a0,
                   Type<headlight::Tensor> a1) {
  return self.read_into(a0, std::move(a1));
}
Type<void> use_262(const headlight::Hdf5Reader& self, Type<const std::string&> a0, Type<headlight::Index> a1,
                   Type<std::span<std::int32_t>> a2) {
  return self.read_integers(a0, std::move(a1), std::move(a2));
}
Type<std::string> use_263(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.read_text(a0);
}
Type<bool> use_264(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.has_attribute(a0);
}
Type<bool> use_265(const headlight::Hdf5Reader& self, Type<const std::string&> a0,
                   Type<const std::string&> a1) {
  return self.has_attribute(a0, a1);
}
Type<std::int64_t> use_266(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.integer_attribute(a0);
}
Type<std::int64_t> use_267(const headlight::Hdf5Reader& self, Type<const std::string&> a0,
                           Type<const std::string&> a1) {
  return self.integer_attribute(a0, a1);
}
Type<std::string> use_268(const headlight::Hdf5Reader& self, Type<const std::string&> a0) {
  return self.string_attribute(a0);
}
Type<std::string> use_269(const headlight::Hdf5Reader& self, Type<const std::string&> a0,
                          Type<const std::string&> a1) {
  return self.string_attribute(a0, a1);
}
}  // namespace headlight::released_data_hdf5
