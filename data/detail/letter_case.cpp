#include <headlight/data/detail/letter_case.h>

#include <headlight/data/text.h>

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace headlight::detail {

std::string fold_case(std::string_view name) {
  const std::string valid = to_valid_utf8(name);
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid.data()), std::ssize(valid), &folded,
                   static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(folded, std::free);
  return {folded, folded + size};
}

}  // namespace headlight::detail
