#include <headlight/train/config.h>

namespace headlight::released_train_config {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Decay;
using headlight::format_version;
using headlight::Index;
using headlight::version;
Type<headlight::OptimizerKind> use_1047() { return headlight::OptimizerKind::adamw; }
Type<headlight::OptimizerKind> use_1048() { return headlight::OptimizerKind::adam; }
Type<headlight::OptimizerKind> use_1049() { return headlight::OptimizerKind::sgd; }
Type<headlight::OptimizerKind> use_1050() { return headlight::OptimizerKind::muon; }
static_assert(sizeof(headlight::RunConfig) > 0);
Type<headlight::TransformerConfig&> use_1051(headlight::RunConfig& self) { return self.model; }
Type<std::string&> use_1052(headlight::RunConfig& self) { return self.task; }
Type<std::string&> use_1053(headlight::RunConfig& self) { return self.data; }
Type<std::string&> use_1054(headlight::RunConfig& self) { return self.tokenizer; }
Type<std::string&> use_1055(headlight::RunConfig& self) { return self.field; }
Type<double&> use_1056(headlight::RunConfig& self) { return self.validation_share; }
Type<headlight::Index&> use_1057(headlight::RunConfig& self) { return self.window; }
Type<std::string&> use_1058(headlight::RunConfig& self) { return self.from; }
Type<std::string&> use_1059(headlight::RunConfig& self) { return self.fork; }
Type<std::string&> use_1060(headlight::RunConfig& self) { return self.freeze; }
Type<std::string&> use_1061(headlight::RunConfig& self) { return self.ablate; }
Type<std::uint64_t&> use_1062(headlight::RunConfig& self) { return self.seed; }
Type<headlight::Index&> use_1063(headlight::RunConfig& self) { return self.steps; }
Type<headlight::Index&> use_1064(headlight::RunConfig& self) { return self.batch; }
Type<headlight::Index&> use_1065(headlight::RunConfig& self) { return self.micro_batch; }
Type<headlight::Precision&> use_1066(headlight::RunConfig& self) { return self.precision; }
Type<headlight::OptimizerKind&> use_1067(headlight::RunConfig& self) { return self.optimizer; }
Type<double&> use_1068(headlight::RunConfig& self) { return self.lr; }
Type<double&> use_1069(headlight::RunConfig& self) { return self.beta1; }
Type<double&> use_1070(headlight::RunConfig& self) { return self.beta2; }
Type<double&> use_1071(headlight::RunConfig& self) { return self.adam_epsilon; }
Type<double&> use_1072(headlight::RunConfig& self) { return self.weight_decay; }
Type<double&> use_1073(headlight::RunConfig& self) { return self.momentum; }
Type<double&> use_1074(headlight::RunConfig& self) { return self.muon_lr; }
Type<double&> use_1075(headlight::RunConfig& self) { return self.clip; }
Type<headlight::Index&> use_1076(headlight::RunConfig& self) { return self.warmup; }
Type<headlight::Decay&> use_1077(headlight::RunConfig& self) { return self.decay; }
Type<double&> use_1078(headlight::RunConfig& self) { return self.decay_start; }
Type<headlight::Index&> use_1079(headlight::RunConfig& self) { return self.decay_steps; }
Type<double&> use_1080(headlight::RunConfig& self) { return self.final_lr_factor; }
Type<headlight::Index&> use_1081(headlight::RunConfig& self) { return self.log_every; }
Type<headlight::Index&> use_1082(headlight::RunConfig& self) { return self.probe_every; }
Type<headlight::Index&> use_1083(headlight::RunConfig& self) { return self.checkpoint_every; }
Type<headlight::Index&> use_1084(headlight::RunConfig& self) { return self.keep_checkpoints; }
Type<bool&> use_1085(headlight::RunConfig& self) { return self.tensorboard; }
Type<headlight::Index> use_1086(const headlight::RunConfig& self) { return self.row_length(); }
Type<headlight::Schedule> use_1087(const headlight::RunConfig& self) { return self.schedule(); }
Type<void> use_1088(const headlight::RunConfig& self) { return self.validate(); }
Type<bool> use_1089(const headlight::RunConfig& self, Type<const headlight::RunConfig&> a0) {
  return self == a0;
}
Type<headlight::RunConfig> use_1090(
    Type<headlight::TransformerConfig> a0, Type<std::string> a1, Type<std::string> a2, Type<std::string> a3,
    Type<std::string> a4, Type<double> a5, Type<headlight::Index> a6, Type<std::string> a7,
    Type<std::string> a8, Type<std::string> a9, Type<std::string> a10, Type<std::uint64_t> a11,
    Type<headlight::Index> a12, Type<headlight::Index> a13, Type<headlight::Index> a14,
    Type<headlight::Precision> a15, Type<headlight::OptimizerKind> a16, Type<double> a17, Type<double> a18,
    Type<double> a19, Type<double> a20, Type<double> a21, Type<double> a22, Type<double> a23,
    Type<double> a24, Type<headlight::Index> a25, Type<headlight::Decay> a26, Type<double> a27,
    Type<headlight::Index> a28, Type<double> a29, Type<headlight::Index> a30, Type<headlight::Index> a31,
    Type<headlight::Index> a32, Type<headlight::Index> a33, Type<bool> a34) {
  return {std::move(a0),  std::move(a1),  std::move(a2),  std::move(a3),  std::move(a4),  std::move(a5),
          std::move(a6),  std::move(a7),  std::move(a8),  std::move(a9),  std::move(a10), std::move(a11),
          std::move(a12), std::move(a13), std::move(a14), std::move(a15), std::move(a16), std::move(a17),
          std::move(a18), std::move(a19), std::move(a20), std::move(a21), std::move(a22), std::move(a23),
          std::move(a24), std::move(a25), std::move(a26), std::move(a27), std::move(a28), std::move(a29),
          std::move(a30), std::move(a31), std::move(a32), std::move(a33), std::move(a34)};
}
Type<headlight::RunConfig> use_1091(
    Type<headlight::TransformerConfig> a0, Type<std::string> a1, Type<std::string> a2, Type<std::string> a3,
    Type<std::string> a4, Type<double> a5, Type<headlight::Index> a6, Type<std::string> a7,
    Type<std::string> a8, Type<std::string> a9, Type<std::string> a10, Type<std::uint64_t> a11,
    Type<headlight::Index> a12, Type<headlight::Index> a13, Type<headlight::Index> a14,
    Type<headlight::Precision> a15, Type<headlight::OptimizerKind> a16, Type<double> a17, Type<double> a18,
    Type<double> a19, Type<double> a20, Type<double> a21, Type<double> a22, Type<double> a23,
    Type<double> a24, Type<headlight::Index> a25, Type<headlight::Decay> a26, Type<double> a27,
    Type<headlight::Index> a28, Type<double> a29, Type<headlight::Index> a30, Type<headlight::Index> a31,
    Type<headlight::Index> a32, Type<headlight::Index> a33, Type<bool> a34) {
  return {.model = std::move(a0),
          .task = std::move(a1),
          .data = std::move(a2),
          .tokenizer = std::move(a3),
          .field = std::move(a4),
          .validation_share = std::move(a5),
          .window = std::move(a6),
          .from = std::move(a7),
          .fork = std::move(a8),
          .freeze = std::move(a9),
          .ablate = std::move(a10),
          .seed = std::move(a11),
          .steps = std::move(a12),
          .batch = std::move(a13),
          .micro_batch = std::move(a14),
          .precision = std::move(a15),
          .optimizer = std::move(a16),
          .lr = std::move(a17),
          .beta1 = std::move(a18),
          .beta2 = std::move(a19),
          .adam_epsilon = std::move(a20),
          .weight_decay = std::move(a21),
          .momentum = std::move(a22),
          .muon_lr = std::move(a23),
          .clip = std::move(a24),
          .warmup = std::move(a25),
          .decay = std::move(a26),
          .decay_start = std::move(a27),
          .decay_steps = std::move(a28),
          .final_lr_factor = std::move(a29),
          .log_every = std::move(a30),
          .probe_every = std::move(a31),
          .checkpoint_every = std::move(a32),
          .keep_checkpoints = std::move(a33),
          .tensorboard = std::move(a34)};
}
Type<headlight::RunConfig> use_1092(Type<std::string_view> a0) { return headlight::preset(std::move(a0)); }
Type<std::vector<std::string>> use_1093() { return headlight::preset_names(); }
Type<void> use_1094(Type<headlight::RunConfig&> a0, Type<std::string_view> a1, Type<std::string_view> a2) {
  return headlight::set_setting(a0, std::move(a1), std::move(a2));
}
static_assert(sizeof(headlight::SettingChange) > 0);
Type<std::string&> use_1095(headlight::SettingChange& self) { return self.key; }
Type<std::string&> use_1096(headlight::SettingChange& self) { return self.value; }
Type<headlight::SettingChange> use_1097(Type<std::string> a0, Type<std::string> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::SettingChange> use_1098(Type<std::string> a0, Type<std::string> a1) {
  return {.key = std::move(a0), .value = std::move(a1)};
}
Type<std::string> use_1099(Type<const headlight::RunConfig&> a0) { return headlight::to_json(a0); }
Type<headlight::RunConfig> use_1100(Type<std::string_view> a0) {
  return headlight::parse_config(std::move(a0));
}
Type<headlight::RunConfig> use_1101(Type<std::string_view> a0, Type<const headlight::RunConfig&> a1) {
  return headlight::parse_config(std::move(a0), a1);
}
Type<headlight::RunConfig> use_1102(Type<const std::filesystem::path&> a0) {
  return headlight::read_config(a0);
}
Type<headlight::RunConfig> use_1103(Type<const std::filesystem::path&> a0,
                                    Type<const headlight::RunConfig&> a1) {
  return headlight::read_config(a0, a1);
}
}  // namespace headlight::released_train_config
