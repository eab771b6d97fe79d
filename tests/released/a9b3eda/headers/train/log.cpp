#include <headlight/train/log.h>

namespace headlight::released_train_log {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::AnalysisParts;
using headlight::Attribution;
using headlight::Batch;
using headlight::CircuitLink;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Evaluation;
using headlight::FactoredMatrix;
using headlight::Head;
using headlight::HeadMeans;
using headlight::Index;
using headlight::LinearOptions;
using headlight::LossPoint;
using headlight::Module;
using headlight::Observer;
using headlight::PatternHistory;
using headlight::Probe;
using headlight::ProbeRecord;
using headlight::Random;
using headlight::Role;
using headlight::Site;
using headlight::SyntaxQuery;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::LogLine) > 0);
Type<headlight::Index&> use_1142(headlight::LogLine& self) { return self.step; }
Type<double&> use_1143(headlight::LogLine& self) { return self.loss; }
Type<std::optional<double>&> use_1144(headlight::LogLine& self) { return self.lr; }
Type<std::optional<double>&> use_1145(headlight::LogLine& self) { return self.gradient_norm; }
Type<std::optional<double>&> use_1146(headlight::LogLine& self) { return self.val_loss; }
Type<std::optional<double>&> use_1147(headlight::LogLine& self) { return self.val_accuracy; }
Type<std::optional<Index>&> use_1148(headlight::LogLine& self) { return self.val_targets; }
Type<std::optional<double>&> use_1149(headlight::LogLine& self) { return self.in_context_score; }
Type<std::vector<HeadScores>&> use_1150(headlight::LogLine& self) { return self.heads; }
Type<headlight::LogLine> use_1151(Type<headlight::Index> a0, Type<double> a1, Type<std::optional<double>> a2,
                                  Type<std::optional<double>> a3, Type<std::optional<double>> a4,
                                  Type<std::optional<double>> a5, Type<std::optional<Index>> a6,
                                  Type<std::optional<double>> a7, Type<std::vector<HeadScores>> a8) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4),
          std::move(a5), std::move(a6), std::move(a7), std::move(a8)};
}
Type<headlight::LogLine> use_1152(Type<headlight::Index> a0, Type<double> a1, Type<std::optional<double>> a2,
                                  Type<std::optional<double>> a3, Type<std::optional<double>> a4,
                                  Type<std::optional<double>> a5, Type<std::optional<Index>> a6,
                                  Type<std::optional<double>> a7, Type<std::vector<HeadScores>> a8) {
  return {.step = std::move(a0),
          .loss = std::move(a1),
          .lr = std::move(a2),
          .gradient_norm = std::move(a3),
          .val_loss = std::move(a4),
          .val_accuracy = std::move(a5),
          .val_targets = std::move(a6),
          .in_context_score = std::move(a7),
          .heads = std::move(a8)};
}
Type<std::string> use_1153(Type<const headlight::LogLine&> a0) { return headlight::to_json(a0); }
Type<void> use_1154(Type<const std::filesystem::path&> a0, Type<const std::function<void(LogLine)>&> a1) {
  return headlight::read_log(a0, a1);
}
Type<std::vector<LogLine>> use_1155(Type<std::string_view> a0) { return headlight::parse_log(std::move(a0)); }
Type<headlight::TrainingHistory> use_1156(Type<const std::filesystem::path&> a0) {
  return headlight::read_history(a0);
}
}  // namespace headlight::released_train_log
