#include <headlight/train/hub/hub.h>

namespace headlight::released_train_hub_hub {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Decay;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::format_version;
using headlight::Index;
using headlight::LinearOptions;
using headlight::LoadedModel;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
using headlight::version;
Type<std::filesystem::path> use_1138(Type<const std::string&> a0) { return headlight::find_hub_model(a0); }
Type<headlight::TransformerConfig> use_1139(Type<const std::filesystem::path&> a0) {
  return headlight::read_hub_config(a0);
}
Type<headlight::LoadedModel> use_1140(Type<const std::filesystem::path&> a0) {
  return headlight::load_hub_model(a0);
}
Type<std::string> use_1141(Type<const std::filesystem::path&> a0, Type<const headlight::LoadedModel&> a1) {
  return headlight::export_hub_model(a0, a1);
}
}  // namespace headlight::released_train_hub_hub
