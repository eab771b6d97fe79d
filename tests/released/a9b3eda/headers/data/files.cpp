#include <headlight/data/files.h>

namespace headlight::released_data_files {
template <class T>
using Type = T;
using headlight::max_text_bytes;
Type<std::string> use_237(Type<const std::filesystem::path&> a0) { return headlight::read_file(a0); }
Type<std::string> use_238(Type<const std::filesystem::path&> a0, Type<std::uint64_t> a1) {
  return headlight::read_file(a0, std::move(a1));
}
Type<std::string> use_239(Type<const std::filesystem::path&> a0) { return headlight::read_text_file(a0); }
Type<std::string> use_240(Type<const std::filesystem::path&> a0, Type<std::uint64_t> a1) {
  return headlight::read_text_file(a0, std::move(a1));
}
static_assert(sizeof(headlight::AtomicFile) > 0);
Type<headlight::AtomicFile> use_241(Type<std::filesystem::path> a0) {
  return headlight::AtomicFile(std::move(a0));
}
Type<void> use_242(headlight::AtomicFile& self, Type<std::string_view> a0) {
  return self.write(std::move(a0));
}
Type<void> use_243(headlight::AtomicFile& self) { return self.commit(); }
Type<void> use_244(Type<const std::filesystem::path&> a0, Type<std::string_view> a1) {
  return headlight::write_file(a0, std::move(a1));
}
}  // namespace headlight::released_data_files
