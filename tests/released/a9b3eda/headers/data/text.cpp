#include <headlight/data/text.h>

namespace headlight::released_data_text {
template <class T>
using Type = T;
Type<std::string> use_359(Type<std::string> a0, Type<const std::string&> a1) {
  return headlight::decode_text(std::move(a0), a1);
}
Type<bool> use_360(Type<std::string_view> a0) { return headlight::is_utf8(std::move(a0)); }
Type<std::string> use_361(Type<std::string_view> a0) { return headlight::to_valid_utf8(std::move(a0)); }
Type<std::string> use_362(Type<std::string_view> a0) { return headlight::printable(std::move(a0)); }
Type<std::string> use_363(Type<std::string_view> a0) { return headlight::excerpt(std::move(a0)); }
Type<std::string> use_364(Type<std::string_view> a0, Type<std::size_t> a1) {
  return headlight::excerpt(std::move(a0), std::move(a1));
}
}  // namespace headlight::released_data_text
