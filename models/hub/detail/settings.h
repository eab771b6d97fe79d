#pragma once

#include <headlight/data/tokenizer.h>
#include <headlight/nn/config.h>

#include <nlohmann/json_fwd.hpp>

namespace headlight::detail {

// A JSON file of a Hugging Face folder, being read or being written. One call serves both: link() sets the
// value from the key when reading, and the key from the value when writing.
class HubSettings {
 public:
  explicit HubSettings(const std::filesystem::path& file);  // to read
  HubSettings();                                            // to write
  ~HubSettings();

  void read_back();  // turns to reading what has been written

  bool has(const char* key) const;  // even as null; never when writing
  bool is_null(const char* key) const;

  // `key` itself, or the other name that transformers takes for it if the file has that: it then wins.
  const char* or_alias(const char* key, const char* alias) const;

  // A key that is missing or null reads as `fallback`, which is transformers' default. Only a switch that is
  // null is off, as in Python.
  void link(const char* key, Index& size, Index fallback);          // at least 1
  void link_count(const char* key, Index& count, Index fallback);   // may be 0
  void link_or_null(const char* key, Index& size, Index fallback);  // 0 stands for null
  void link(const char* key, double& value, double fallback);
  void link(const char* key, bool& value, bool fallback);
  void link(const char* key, std::string& value, const char* fallback);
  void link(const char* key, Activation& value, Activation fallback);  // any but swiglu

  // One id or a list; null is none, and a missing key leaves `tokens` as they are. Ids outside the
  // vocabulary, which are transformers' defaults in small models, are dropped.
  void link_tokens(const char* key, std::vector<Token>& tokens, Index vocab);

  // layer_types, as the count of first layers without the window. Reading no list leaves that as it is.
  void link_layer_types(TransformerConfig& config);

  // transformers 5 keeps `key` in rope_parameters, and earlier versions `old_key` at the top. Both are
  // written.
  void link_rotary(const char* key, const char* old_key, double& value, double fallback);
  // The same for a count of features, which the file has as a share of the head.
  void link_rotary_dims(const char* key, const char* old_key, Index& dims, Index head_size, double fallback);
  // None, or Llama 3's. The config has its context already.
  void link_rotary_scaling(TransformerConfig& config);

  // Settings that we support at one value only. Reading another is an InputError; nothing is written.
  void require(const char* key, bool value) const;
  void require_rotary(const char* key, double value) const;
  void require_absent(const char* key) const;  // or empty

  // When writing only.
  void add(const char* key, const std::string& json);

  [[noreturn]] void refuse(const std::string& key, const std::string& reason) const;
  std::string text() const;

 private:
  const nlohmann::json* find(const std::string& key) const;  // "a.b" is nested; null if missing or writing
  void read_llama3_scaling(TransformerConfig& config);
  std::string rotary_group() const;
  std::string rotary_key(const char* key, const char* old_key) const;
  template <class T>
  void link_value(const std::string& key, T& value, const T& fallback, const char* expected);

  std::filesystem::path file_;  // empty when writing
  std::unique_ptr<nlohmann::json> json_;
};

}  // namespace headlight::detail
