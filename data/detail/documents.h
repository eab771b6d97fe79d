// The documents in one file of text, records, a table or a treebank.
#pragma once

#include <headlight/data/tasks.h>

namespace headlight::detail {

struct Document {
  std::string text;
  std::size_t line = 0;    // where its record or row starts; otherwise 0
  std::vector<Token> ids;  // of a record that has these in place of text
};

struct Documents {
  std::vector<Document> list;  // none is empty
  std::string how;             // they were read: "JSON records (field "text")"
  std::vector<std::string> warnings;

  void add(std::string text, std::size_t line);
};

std::string place_in(const std::string& source, std::size_t line);

// documents.cpp. Chooses the reader.
Documents read_documents(const std::filesystem::path& path, const FileOptions& options);

// records.cpp. For a file whose name does not tell, and then for any file of JSON.
bool starts_with_records(std::string_view contents, const FileOptions& options);
Documents read_records(std::string_view contents, const std::string& source, const std::string& field);

}  // namespace headlight::detail
