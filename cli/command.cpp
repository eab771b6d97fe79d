#include "command.h"

#include <headlight/autograd/error.h>
#include <headlight/data/typed_text.h>

namespace headlight::cli {

void parse(const std::string& text, std::string& value) { value = text; }

void parse(const std::string& text, std::filesystem::path& value) {
  if (text.empty()) throw InputError("expected a path, but got an empty string");
  value = text;
}

void parse(const std::string& text, int& value) { value = parse_number<int>(text); }
void parse(const std::string& text, Index& value) { value = parse_number<Index>(text); }
void parse(const std::string& text, std::uint64_t& value) { value = parse_number<std::uint64_t>(text); }
void parse(const std::string& text, double& value) { value = parse_number<double>(text); }

void parse(const std::string& text, std::vector<std::int32_t>& values) {
  values.clear();
  for (const std::string& item : list_items(text)) values.push_back(parse_number<std::int32_t>(item));
}

Flag& Flags::add(Flag flag) { return flags_.emplace_back(std::move(flag)); }

Flag& Flags::add(std::string name, std::vector<std::string>& values, std::string help) {
  return add({.name = std::move(name),
              .help = std::move(help),
              .accept = [&values](const std::string& text) { values.push_back(text); },
              .repeatable = true});
}

Flag& Flags::toggle(std::string name, bool& value, std::string help) {
  return add(
      {std::move(name), std::move(help), [&value](const std::string& text) { value = text != "false"; }});
}

void Flags::model(std::string& model) {
  add("MODEL", model,
      "A run folder, a checkpoint, a Hugging Face folder, or a name in the Hugging Face cache")
      .required = true;
}

void Flags::threads() {
  add({"--threads N", "Threads to use (default: all cores); results are the same at any count",
       [](const std::string& text) { set_threads(parse_number<int>(text)); }});
}

}  // namespace headlight::cli
