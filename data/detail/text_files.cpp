// Documents from text, JSON Lines and CoNLL-U files, joined into one run of tokens.
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/json.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace headlight::detail {
namespace {

using nlohmann::json;

struct TextDocument {
  std::string text;
  std::size_t file;  // which of the paths
  std::size_t line;  // of a JSON Lines record; otherwise 0
};

std::string place(const std::string& source, std::size_t line) {
  return line == 0 ? source : fmt::format("{} line {}", source, line);
}

// Null if the record says that it has no text.
const json& text_of(const json& record, const std::string& field, const std::string& source,
                    std::size_t line) {
  const json& text = record.is_object() ? json_member(record, field) : record;
  if (text.is_string() || (text.is_null() && record.contains(field))) return text;
  if (!record.is_object() || record.contains(field)) {
    throw InputError(fmt::format("{}: a record must be an object whose {} is a string", place(source, line),
                                 excerpt(field)));
  }
  std::string fields;
  for (const auto& item : record.items()) fields += (fields.empty() ? "" : ", ") + item.key();
  throw InputError(fmt::format("{}: the record has no field {}; its fields are {}", place(source, line),
                               excerpt(field), excerpt(fields, 200)));
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
}

bool opens_list_of_records(std::string_view contents) {
  contents = without_indent(contents);
  return contents.starts_with('[') && without_indent(contents.substr(1)).starts_with('{');
}

json first_record(std::string_view contents) {
  contents = without_indent(contents);
  if (!contents.starts_with('{')) return {};
  try {
    return parse_json(take_line(contents), "");
  } catch (const InputError&) {
    return {};  // text that happens to begin with a brace
  }
}

// A pipe has no extension to go by.
bool holds_records(const std::string& extension, std::string_view contents, const std::string& field) {
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") return true;
  if (!field.empty()) return opens_list_of_records(contents) || first_record(contents).is_object();
  return extension.empty() && first_record(contents).contains("text");
}

// Visits (text, line) for a record on each line, or for those of one JSON list.
template <class Visit>
void read_records(const std::string& contents, const std::string& source, const std::string& field,
                  Visit visit) {
  const auto read_record = [&](const json& record, std::size_t line) {
    const json& value = text_of(record, field, source, line);
    if (value.is_null()) return;
    std::string text = value.get<std::string>();
    clean_text(text);
    visit(std::move(text), line);
  };
  if (without_indent(contents).starts_with('[')) {
    for (const json& record : parse_json(contents, source)) read_record(record, 0);
    return;
  }
  std::size_t number = 0;
  for (std::string_view rest = contents; !rest.empty();) {
    const std::string_view line = take_line(rest);
    ++number;
    if (!line.empty()) read_record(parse_json(line, source, {}, number), number);
  }
}

std::vector<TextDocument> read_documents(const std::vector<std::filesystem::path>& paths,
                                         const std::string& field) {
  std::vector<TextDocument> documents;
  for (std::size_t file = 0; file < paths.size(); ++file) {
    const auto add = [&](std::string text, std::size_t line) {
      if (!text.empty()) documents.push_back({std::move(text), file, line});
    };
    const std::string extension = lowercase_extension(paths[file]);
    if (extension == ".conllu") {
      for (Sentence& sentence : read_conllu(paths[file])) add(std::move(sentence.text), 0);
    } else if (std::string contents = read_text_file(paths[file]);
               holds_records(extension, contents, field)) {
      read_records(contents, shown(paths[file]), field.empty() ? "text" : field, add);
    } else {
      add(std::move(contents), 0);
    }
  }
  return documents;
}

bool needs_line_end(const std::vector<TextDocument>& documents, std::size_t i) {
  return i + 1 < documents.size() && !documents[i].text.ends_with('\n');
}

Tokenizer characters_of(const std::vector<TextDocument>& documents) {
  std::vector<bool> seen(0x110000);
  std::string distinct;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    for (std::string_view rest = documents[i].text; !rest.empty();) {
      const Character character = first_character(rest);
      if (!seen[character.code]) distinct += rest.substr(0, character.size);
      seen[character.code] = true;
      rest.remove_prefix(character.size);
    }
    if (needs_line_end(documents, i)) distinct += '\n';
  }
  return Tokenizer::characters(distinct);
}

}  // namespace

std::vector<Token> tokenize_text_files(const std::vector<std::filesystem::path>& paths,
                                       const std::string& field, std::optional<Tokenizer>& tokenizer) {
  const std::vector<TextDocument> documents = read_documents(paths, field);
  if (documents.empty()) return {};
  if (!tokenizer) tokenizer = characters_of(documents);
  const std::optional<Token> end_of_text = tokenizer->end_of_text();
  const std::optional<Token> separator = end_of_text ? end_of_text : tokenizer->find("\n");

  std::vector<Token> tokens;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    try {
      std::vector<Token> more = tokenizer->encode(documents[i].text);
      if (tokens.empty()) tokens.swap(more);
      tokens.insert(tokens.end(), more.begin(), more.end());
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: {}", place(shown(paths[documents[i].file]), documents[i].line), error.what()));
    }
    if (separator && (end_of_text ? i + 1 < documents.size() : needs_line_end(documents, i)))
      tokens.push_back(*separator);
  }
  return tokens;
}

}  // namespace headlight::detail
