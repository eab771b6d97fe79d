#include <headlight/models/hub/detail/settings.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/json.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

using Json = nlohmann::json;

// The first name of each activation is the one that is written.
constexpr std::pair<std::string_view, Activation> activation_names[] = {
    {"gelu", Activation::gelu},
    {"gelu_python", Activation::gelu},
    {"gelu_new", Activation::gelu_tanh},
    {"gelu_fast", Activation::gelu_tanh},
    {"gelu_pytorch_tanh", Activation::gelu_tanh},
    {"gelu_python_tanh", Activation::gelu_tanh},
    {"gelu_accurate", Activation::gelu_tanh},
    {"relu", Activation::relu},
    {"silu", Activation::silu},
    {"swish", Activation::silu}};

std::string name_of(Activation activation) {
  for (const auto& [name, named] : activation_names) {
    if (named == activation) return std::string(name);
  }
  return "gelu";
}

template <class T>
bool holds(const Json& value) {
  if constexpr (std::same_as<T, bool>) return value.is_boolean();
  if constexpr (std::same_as<T, double>) return value.is_number();
  if constexpr (std::same_as<T, std::string>) return value.is_string();
  return value.is_number_unsigned() && value.get<std::uint64_t>() - 1 < INT32_MAX;
}

bool is_set(const Json* value) { return value != nullptr && !value->empty() && *value != false; }

}  // namespace

HubSettings::HubSettings(const std::filesystem::path& file)
    : file_(file), json_(std::make_unique<Json>(read_json_file(file))) {
  if (!json_->is_object()) throw InputError(file.string() + ": expected a JSON object of settings");
}

HubSettings::HubSettings() : json_(std::make_unique<Json>(Json::object())) {}

HubSettings::~HubSettings() = default;

void HubSettings::read_back() {
  *json_ = Json::parse(text());
  file_ = "config.json";
}

const Json* HubSettings::find(const std::string& key) const {
  if (file_.empty()) return nullptr;
  const std::size_t dot = key.find('.');
  const Json* parent = dot == std::string::npos ? json_.get() : find(key.substr(0, dot));
  if (parent == nullptr) return nullptr;
  if (!parent->is_object()) refuse(key.substr(0, dot), "expected an object");
  const auto found = parent->find(dot == std::string::npos ? key : key.substr(dot + 1));
  return found == parent->end() || found->is_null() ? nullptr : &*found;
}

bool HubSettings::has(const char* key) const { return !file_.empty() && json_->contains(key); }

bool HubSettings::is_null(const char* key) const { return has(key) && find(key) == nullptr; }

const char* HubSettings::or_alias(const char* key, const char* alias) const {
  return find(alias) != nullptr ? alias : key;
}

template <class T>
void HubSettings::link_value(const std::string& key, T& value, const T& fallback, const char* expected) {
  if (file_.empty()) {
    (*json_)[key] = value;
    return;
  }
  const Json* found = find(key);
  if (found != nullptr && !holds<T>(*found)) refuse(key, std::string("expected ") + expected);
  value = found != nullptr ? found->get<T>() : fallback;
}

void HubSettings::link(const char* key, Index& size, Index fallback) {
  size = std::max<Index>(size, 1);
  link_value(key, size, fallback, "a whole number from 1 to 2147483647");
}

void HubSettings::link_count(const char* key, Index& count, Index fallback) {
  if (const Json* found = find(key); found != nullptr && *found == 0) {
    count = 0;
  } else {
    link_value(key, count, fallback, "a whole number from 0 to 2147483647");
  }
}

void HubSettings::link_or_null(const char* key, Index& size, Index fallback) {
  if (file_.empty() ? size == 0 : is_null(key)) {
    add(key, "null");
    size = 0;
  } else {
    link(key, size, fallback);
  }
}

void HubSettings::link(const char* key, double& value, double fallback) {
  link_value(key, value, fallback, "a number");
}

void HubSettings::link(const char* key, bool& value, bool fallback) {
  link_value(key, value, fallback && !is_null(key), "true or false");
}

void HubSettings::link(const char* key, std::string& value, const char* fallback) {
  link_value<std::string>(key, value, fallback, "a string");
}

void HubSettings::link(const char* key, Activation& value, Activation fallback) {
  std::string chosen = name_of(value);
  link(key, chosen, name_of(fallback).c_str());
  std::string known;
  for (const auto& [name, activation] : activation_names) {
    if (name == chosen) {
      value = activation;
      return;
    }
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  }
  refuse(key, "Headlight supports " + known);
}

void HubSettings::link_tokens(const char* key, std::vector<Token>& tokens, Index vocab) {
  if (file_.empty()) {
    (*json_)[key] = tokens.empty() ? Json() : tokens.size() == 1 ? Json(tokens[0]) : Json(tokens);
  }
  const Json* found = find(key);
  if (found != nullptr || is_null(key)) tokens.clear();
  if (found == nullptr) {
    std::erase_if(tokens, [&](Token token) { return token >= vocab; });
    return;
  }
  for (const Json& id : *found) {  // a number iterates as a list of itself
    if (!id.is_number_integer()) refuse(key, "expected a token id, or a list of them");
    if (id.get<Index>() >= 0 && id.get<Index>() < vocab) tokens.push_back(id.get<Token>());
  }
}

void HubSettings::link_layer_types(TransformerConfig& config) {
  constexpr const char* key = "layer_types";
  const auto is_full = [](const Json& type) { return type == "full_attention" || type == "attention"; };
  const auto slides = [](const Json& type) { return type == "sliding_attention"; };
  if (file_.empty()) {
    for (Index layer = 0; layer < config.layers; ++layer)
      (*json_)[key].push_back(config.window_of(layer) > 0 ? "sliding_attention" : "full_attention");
  }
  const Json* types = find(key);
  if (types == nullptr) return;
  if (!types->is_array() || std::ssize(*types) != config.layers)
    refuse(key, fmt::format("expected a list with a type for each of the {} layers", config.layers));
  const auto first_sliding = std::find_if_not(types->begin(), types->end(), is_full);
  if (!std::all_of(first_sliding, types->end(), slides))
    refuse(key, R"(Headlight supports only "full_attention" layers followed by "sliding_attention" ones)");
  if (first_sliding != types->end() && config.sliding_window == 0)
    refuse(key, "a layer slides, but sliding_window or use_sliding_window gives it no window");
  config.full_layers = first_sliding - types->begin();
}

// The older rope_scaling replaces the whole of rope_parameters, unless it is empty.
std::string HubSettings::rotary_group() const {
  return is_set(find("rope_scaling")) ? "rope_scaling." : "rope_parameters.";
}

std::string HubSettings::rotary_key(const char* key, const char* old_key) const {
  const std::string nested = rotary_group() + key;
  return find(nested) != nullptr ? nested : old_key;
}

void HubSettings::link_rotary(const char* key, const char* old_key, double& value, double fallback) {
  if (file_.empty()) {
    (*json_)["rope_parameters"][key] = value;
    (*json_)[old_key] = value;
  } else {
    link_value(rotary_key(key, old_key), value, fallback, "a number");
  }
}

void HubSettings::link_rotary_dims(const char* key, const char* old_key, Index& dims, Index head_size,
                                   double fallback) {
  const auto size = static_cast<double>(head_size);
  double share = dims > 0 && dims < head_size ? dims / size : 1;
  if (share < 1 && share * size < dims) share = std::nextafter(share, 1);  // transformers rounds down
  link_rotary(key, old_key, share, fallback);
  if (!file_.empty() && (share > 1 || share * size < std::min(size, 2.0))) {
    refuse(rotary_key(key, old_key), fmt::format("it must cover 2 to {} of a head's features", head_size));
  }
  dims = static_cast<Index>(share * size);
}

void HubSettings::link_rotary_scaling(TransformerConfig& config) {
  if (file_.empty()) {
    Json scaling = {{"rope_type", "default"}};
    if (config.rotary_scale != 1) {
      // transformers divides by it, so 0 is written as another value, and is then seen not to fit.
      const double low_turns =
          config.rotary_low_turns > 0 ? config.rotary_low_turns : config.rotary_high_turns / 2;
      scaling = {{"rope_type", "llama3"},
                 {"factor", config.rotary_scale},
                 {"original_max_position_embeddings", config.rotary_original_context},
                 {"low_freq_factor", low_turns},
                 {"high_freq_factor", config.rotary_high_turns}};
      (*json_)["rope_scaling"] = scaling;  // for transformers 4
    }
    (*json_)["rope_parameters"].update(scaling);
    return;
  }
  for (const char* layer_type : {"full_attention", "sliding_attention"})
    require_absent((rotary_group() + layer_type).c_str());
  const std::string key = rotary_key("rope_type", (rotary_group() + "type").c_str());
  const Json* type = find(key);
  if (type == nullptr || *type == "default") return;
  if (*type != "llama3") refuse(key, R"(Headlight supports only "default", which is unscaled, and "llama3")");
  read_llama3_scaling(config);
}

void HubSettings::read_llama3_scaling(TransformerConfig& config) {
  const auto number_above = [&](const char* name, double bound) {
    const std::string key = rotary_group() + name;
    const Json* found = find(key);
    if (found == nullptr || !found->is_number() || found->get<double>() <= bound)
      refuse(key, fmt::format("Llama 3's scaling needs a number above {}", bound));
    return found->get<double>();
  };
  config.rotary_scale = number_above("factor", 0);
  config.rotary_low_turns = number_above("low_freq_factor", 0);
  config.rotary_high_turns = number_above("high_freq_factor", config.rotary_low_turns);
  constexpr const char* original = "original_max_position_embeddings";
  const std::string nested = rotary_group() + original;
  link(or_alias(nested.c_str(), original), config.rotary_original_context, config.context);
}

void HubSettings::require(const char* key, bool value) const {
  const Json* found = find(key);
  if (found != nullptr ? *found != value : value && is_null(key))
    refuse(key, fmt::format("Headlight supports only {}", value));
}

void HubSettings::require_rotary(const char* key, double value) const {
  const std::string place = rotary_key(key, key);
  const Json* found = find(place);
  if (found != nullptr && *found != value) refuse(place, fmt::format("Headlight supports only {}", value));
}

void HubSettings::require_absent(const char* key) const {
  if (is_set(find(key))) refuse(key, "Headlight does not support this setting");
}

void HubSettings::add(const char* key, const std::string& json) {
  if (file_.empty()) (*json_)[key] = Json::parse(json);
}

void HubSettings::refuse(const std::string& key, const std::string& reason) const {
  constexpr std::size_t longest = 100;
  const Json* found = find(key);
  std::string value = found != nullptr       ? found->dump(-1, ' ', /*ensure_ascii=*/true)
                      : is_null(key.c_str()) ? "null"
                                             : "missing";
  if (value.size() > longest) value = value.substr(0, longest) + "...";
  throw InputError(fmt::format("{}: {} is {}; {}", file_.string(), key, printable(value), reason));
}

std::string HubSettings::text() const { return json_->dump(2) + "\n"; }

}  // namespace headlight::detail
