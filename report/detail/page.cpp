#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/report/detail/page.h>

#include <map>

namespace headlight::detail {
namespace {

std::string replace_all(std::string_view text, char unsafe, std::string_view replacement) {
  std::string result;
  for (auto at = text.find(unsafe); at != std::string_view::npos; at = text.find(unsafe)) {
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + 1);
  }
  return result.append(text);
}

std::string html_text(std::string_view text) {
  return replace_all(replace_all(printable(text), '&', "&amp;"), '<', "&lt;");
}

}  // namespace

void write_page(const std::filesystem::path& file, std::string_view page, const std::string& title,
                const Finding& finding, std::string_view data) {
  const std::map<std::string_view, std::string> slots{
      {"title", html_text(title)},
      {"headline", html_text(finding.headline)},
      {"summary", html_text(finding.summary)},
      {"data", replace_all(data, '<', "\\u003c")},  // so that no string can end the script element
  };

  // One pass, so that a text which looks like a slot is left alone.
  constexpr std::string_view mark = "%%";
  AtomicFile out(file);
  for (auto open = page.find(mark); open != std::string_view::npos; open = page.find(mark)) {
    const auto name = open + mark.size();
    const auto close = page.find(mark, name);
    out.write(page.substr(0, open));
    out.write(slots.at(page.substr(name, close - name)));
    page.remove_prefix(close + mark.size());
  }
  out.write(page);
  out.commit();
}

std::string to_base64(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve((bytes.size() + 2) / 3 * 4);
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t present = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < 3; ++i) group = group << 8 | (i < present ? bytes[at + i] : 0);
    for (std::size_t i = 0; i < 4; ++i) text += i <= present ? digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace headlight::detail
