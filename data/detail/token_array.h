// The sources of file_task().
#pragma once

#include <headlight/data/tasks.h>

namespace headlight::detail {

// A long run of tokens, in memory or on disk, that any thread may read from.
struct TokenArray {
  std::string source;
  Index size = 0;
  std::function<void(Index first, std::span<Token> tokens)> read;
  std::string how;  // it was read: "uint16 tokens"
  std::vector<std::string> warnings;
  std::vector<Index> shape;  // of a .npy or HDF5 array
};

std::string lowercase_extension(const std::filesystem::path& path);

// token_files.cpp
bool is_token_file(const std::filesystem::path& path);
TokenArray open_token_file(const std::filesystem::path& path, const FileOptions& options);

// text_files.cpp. An array for each path. Gives `tokenizer` the characters of the texts, if it is empty.
std::vector<TokenArray> tokenize_text_files(const std::vector<std::filesystem::path>& paths,
                                            const FileOptions& options, std::optional<Tokenizer>& tokenizer);

}  // namespace headlight::detail
