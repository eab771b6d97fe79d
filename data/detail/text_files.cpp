// The documents of several files, joined into one run of tokens.
#include <headlight/autograd/host.h>
#include <headlight/data/detail/documents.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

using DocumentList = std::vector<const Document*>;

bool needs_line_end(const DocumentList& documents, std::size_t i) {
  return i + 1 < documents.size() && documents[i]->ids.empty() && !documents[i]->text.ends_with('\n');
}

Tokenizer characters_of(const DocumentList& documents) {
  std::vector<bool> seen(0x110000);
  std::string distinct;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    for (std::string_view rest = documents[i]->text; !rest.empty();) {
      const Character character = first_character(rest);
      if (!seen[character.code]) distinct += rest.substr(0, character.size);
      seen[character.code] = true;
      rest.remove_prefix(character.size);
    }
    if (needs_line_end(documents, i)) distinct += '\n';
  }
  return Tokenizer::characters(distinct);
}

std::optional<Token> end_of_document(const std::optional<Tokenizer>& tokenizer, const FileOptions& options) {
  const std::optional<Token> own = tokenizer ? tokenizer->end_of_text() : std::nullopt;
  const std::vector<Token>& eos = options.eos;
  if (options.rules == 1 || eos.empty() || std::find(eos.begin(), eos.end(), own) != eos.end()) return own;
  return eos.front();
}

// Ids may have been saved with their end token, on either side.
bool needs_end_token(const DocumentList& documents, std::size_t i, Token end) {
  if (i + 1 == documents.size()) return false;
  const std::vector<Token>& ids = documents[i]->ids;
  const std::vector<Token>& next = documents[i + 1]->ids;
  return (ids.empty() || ids.back() != end) && (next.empty() || next.front() != end);
}

std::vector<Token> tokens_of(const Document& document, const std::optional<Tokenizer>& tokenizer,
                             const std::string& source) {
  try {
    if (!document.ids.empty()) return document.ids;
    if (!tokenizer)
      throw InputError("this is text, but other records hold token ids; give their " + spelled("tokenizer"),
                       "tokenizer");
    return tokenizer->encode(document.text);
  } catch (const InputError& error) {
    throw error.within(place_in(source, document.line) + ": ");
  }
}

TokenArray in_memory(std::string source, std::vector<Token> values, const Documents& file) {
  const auto shared = std::make_shared<const std::vector<Token>>(std::move(values));
  const auto read = [shared](Index first, std::span<Token> tokens) {
    std::copy_n(shared->begin() + first, tokens.size(), tokens.begin());
  };
  return {std::move(source), std::ssize(*shared), read, file.how, file.warnings};
}

}  // namespace

std::vector<TokenArray> tokenize_text_files(const std::vector<std::filesystem::path>& paths,
                                            const FileOptions& options, std::optional<Tokenizer>& tokenizer) {
  std::vector<Documents> files;
  files.reserve(paths.size());
  DocumentList documents;
  for (Work work("reading the data", std::ssize(paths)); const std::filesystem::path& path : paths) {
    Documents& file = files.emplace_back(read_documents(path, options));
    if (!options.encoding.empty()) file.how += " in " + printable(options.encoding);
    for (const Document& document : file.list) documents.push_back(&document);
    work.advance();
  }
  const auto is_text = [](const Document* document) { return document->ids.empty(); };
  if (!tokenizer && !documents.empty() && std::all_of(documents.begin(), documents.end(), is_text))
    tokenizer = characters_of(documents);
  const std::optional<Token> end = end_of_document(tokenizer, options);
  const std::optional<Token> separator = end || !tokenizer ? end : tokenizer->find("\n");

  std::vector<TokenArray> arrays;
  Work work("tokenizing", std::ssize(documents));
  for (std::size_t file = 0, i = 0; file < files.size(); ++file) {
    const std::string source = shown(paths[file]);
    std::vector<Token> tokens;
    for (const Document& document : files[file].list) {
      std::vector<Token> more = tokens_of(document, tokenizer, source);
      if (tokens.empty()) tokens.swap(more);
      tokens.insert(tokens.end(), more.begin(), more.end());
      if (separator && (end ? needs_end_token(documents, i, *end) : needs_line_end(documents, i)))
        tokens.push_back(*separator);
      ++i;
      work.advance();
    }
    arrays.push_back(in_memory(source, std::move(tokens), files[file]));
  }
  return arrays;
}

}  // namespace headlight::detail
