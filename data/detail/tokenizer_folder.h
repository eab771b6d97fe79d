// A Hugging Face folder's tokenizer, with what transformers takes from the files beside tokenizer.json.
#pragma once

#include <headlight/data/detail/tokenizer_model.h>

namespace headlight::detail {

// tokenizer_config.json, completed by special_tokens_map.json and by the defaults of its tokenizer_class. A
// list of further special tokens is always under "additional_special_tokens".
nlohmann::json read_tokenizer_config(const std::filesystem::path& folder);

std::string token_text(const nlohmann::json& token);  // of a string or {"content": ...}; else empty

// Whether it has the split pattern that transformers' class Qwen2Tokenizer puts in place of any other.
bool splits_as_qwen2(const Tokenizer& tokenizer);

struct TokenizerFolderOptions {
  bool from_pair = false;             // vocab.json and merges.txt, even if there is a tokenizer.json
  Index vocabulary = max_vocabulary;  // the model's; the files beside the tokenizer add no token past it
};

Tokenizer read_tokenizer_folder(const std::filesystem::path& folder,
                                const TokenizerFolderOptions& options = {});

}  // namespace headlight::detail
