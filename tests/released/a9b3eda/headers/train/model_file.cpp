#include <headlight/train/model_file.h>

namespace headlight::released_train_model_file {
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
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
using headlight::version;
static_assert(sizeof(headlight::LoadedModel) > 0);
Type<std::unique_ptr<Transformer>&> use_1172(headlight::LoadedModel& self) { return self.transformer; }
Type<std::optional<Tokenizer>&> use_1173(headlight::LoadedModel& self) { return self.tokenizer; }
Type<std::optional<Token>&> use_1174(headlight::LoadedModel& self) { return self.bos; }
Type<std::vector<Token>&> use_1175(headlight::LoadedModel& self) { return self.eos; }
Type<std::string&> use_1176(headlight::LoadedModel& self) { return self.tokenizer_error; }
Type<std::optional<RunConfig>&> use_1177(headlight::LoadedModel& self) { return self.run; }
Type<headlight::Index&> use_1178(headlight::LoadedModel& self) { return self.step; }
Type<std::string&> use_1179(headlight::LoadedModel& self) { return self.data_fingerprint; }
Type<std::filesystem::path&> use_1180(headlight::LoadedModel& self) { return self.run_folder; }
Type<const headlight::Tokenizer&> use_1181(const headlight::LoadedModel& self) {
  return self.require_tokenizer();
}
Type<headlight::LoadedModel> use_1182(Type<std::unique_ptr<Transformer>> a0,
                                      Type<std::optional<Tokenizer>> a1, Type<std::optional<Token>> a2,
                                      Type<std::vector<Token>> a3, Type<std::string> a4,
                                      Type<std::optional<RunConfig>> a5, Type<headlight::Index> a6,
                                      Type<std::string> a7, Type<std::filesystem::path> a8) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4),
          std::move(a5), std::move(a6), std::move(a7), std::move(a8)};
}
Type<headlight::LoadedModel> use_1183(Type<std::unique_ptr<Transformer>> a0,
                                      Type<std::optional<Tokenizer>> a1, Type<std::optional<Token>> a2,
                                      Type<std::vector<Token>> a3, Type<std::string> a4,
                                      Type<std::optional<RunConfig>> a5, Type<headlight::Index> a6,
                                      Type<std::string> a7, Type<std::filesystem::path> a8) {
  return {.transformer = std::move(a0),
          .tokenizer = std::move(a1),
          .bos = std::move(a2),
          .eos = std::move(a3),
          .tokenizer_error = std::move(a4),
          .run = std::move(a5),
          .step = std::move(a6),
          .data_fingerprint = std::move(a7),
          .run_folder = std::move(a8)};
}
Type<headlight::LoadedModel> use_1184(Type<const std::string&> a0) { return headlight::load_model(a0); }
Type<headlight::RunConfig> use_1185(Type<const std::string&> a0) {
  return headlight::load_model_settings(a0);
}
Type<void> use_1186(Type<const std::filesystem::path&> a0, Type<const headlight::Transformer&> a1) {
  return headlight::save_model(a0, a1);
}
Type<void> use_1187(Type<const std::filesystem::path&> a0, Type<const headlight::Transformer&> a1,
                    Type<const std::optional<Tokenizer>&> a2, Type<std::optional<Token>> a3) {
  return headlight::save_model(a0, a1, a2, std::move(a3));
}
}  // namespace headlight::released_train_model_file
