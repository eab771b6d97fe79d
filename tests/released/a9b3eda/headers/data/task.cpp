#include <headlight/data/task.h>

namespace headlight::released_data_task {
template <class T>
using Type = T;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Random;
using headlight::Token;
static_assert(sizeof(headlight::Batch) > 0);
Type<headlight::Tensor&> use_296(headlight::Batch& self) { return self.tokens; }
Type<headlight::Tensor&> use_297(headlight::Batch& self) { return self.targets; }
Type<headlight::Tensor&> use_298(headlight::Batch& self) { return self.answers; }
Type<headlight::Batch> use_299(Type<headlight::Tensor> a0, Type<headlight::Tensor> a1,
                               Type<headlight::Tensor> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::Batch> use_300(Type<headlight::Tensor> a0, Type<headlight::Tensor> a1,
                               Type<headlight::Tensor> a2) {
  return {.tokens = std::move(a0), .targets = std::move(a1), .answers = std::move(a2)};
}
static_assert(sizeof(headlight::Sequence) > 0);
Type<std::span<Token>&> use_301(headlight::Sequence& self) { return self.tokens; }
Type<std::span<Token>&> use_302(headlight::Sequence& self) { return self.targets; }
Type<std::span<std::int32_t>&> use_303(headlight::Sequence& self) { return self.mask; }
Type<std::span<std::int32_t>&> use_304(headlight::Sequence& self) { return self.answerable; }
Type<headlight::Sequence> use_305(Type<std::span<Token>> a0, Type<std::span<Token>> a1,
                                  Type<std::span<std::int32_t>> a2, Type<std::span<std::int32_t>> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::Sequence> use_306(Type<std::span<Token>> a0, Type<std::span<Token>> a1,
                                  Type<std::span<std::int32_t>> a2, Type<std::span<std::int32_t>> a3) {
  return {
      .tokens = std::move(a0), .targets = std::move(a1), .mask = std::move(a2), .answerable = std::move(a3)};
}
static_assert(sizeof(headlight::LossLevel) > 0);
Type<std::string&> use_307(headlight::LossLevel& self) { return self.name; }
Type<double&> use_308(headlight::LossLevel& self) { return self.loss; }
Type<headlight::LossLevel> use_309(Type<std::string> a0, Type<double> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::LossLevel> use_310(Type<std::string> a0, Type<double> a1) {
  return {.name = std::move(a0), .loss = std::move(a1)};
}
static_assert(sizeof(headlight::TaskInfo) > 0);
Type<std::string&> use_311(headlight::TaskInfo& self) { return self.name; }
Type<headlight::Index&> use_312(headlight::TaskInfo& self) { return self.vocabulary; }
Type<headlight::Index&> use_313(headlight::TaskInfo& self) { return self.context; }
Type<std::optional<Token>&> use_314(headlight::TaskInfo& self) { return self.bos; }
Type<std::optional<Tokenizer>&> use_315(headlight::TaskInfo& self) { return self.tokenizer; }
Type<headlight::Index&> use_316(headlight::TaskInfo& self) { return self.validation_rows; }
Type<std::string&> use_317(headlight::TaskInfo& self) { return self.fingerprint; }
Type<std::vector<LossLevel>&> use_318(headlight::TaskInfo& self) { return self.loss_levels; }
Type<std::vector<ParsedSequence>&> use_319(headlight::TaskInfo& self) { return self.parses; }
Type<headlight::TaskInfo> use_320(Type<std::string> a0, Type<headlight::Index> a1, Type<headlight::Index> a2,
                                  Type<std::optional<Token>> a3, Type<std::optional<Tokenizer>> a4,
                                  Type<headlight::Index> a5, Type<std::string> a6,
                                  Type<std::vector<LossLevel>> a7, Type<std::vector<ParsedSequence>> a8) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4),
          std::move(a5), std::move(a6), std::move(a7), std::move(a8)};
}
Type<headlight::TaskInfo> use_321(Type<std::string> a0, Type<headlight::Index> a1, Type<headlight::Index> a2,
                                  Type<std::optional<Token>> a3, Type<std::optional<Tokenizer>> a4,
                                  Type<headlight::Index> a5, Type<std::string> a6,
                                  Type<std::vector<LossLevel>> a7, Type<std::vector<ParsedSequence>> a8) {
  return {.name = std::move(a0),
          .vocabulary = std::move(a1),
          .context = std::move(a2),
          .bos = std::move(a3),
          .tokenizer = std::move(a4),
          .validation_rows = std::move(a5),
          .fingerprint = std::move(a6),
          .loss_levels = std::move(a7),
          .parses = std::move(a8)};
}
static_assert(sizeof(headlight::Task) > 0);
using Alias322 = headlight::Task::Draw;
using Alias323 = headlight::Task::Lookup;
Type<headlight::Task> use_324(Type<headlight::TaskInfo> a0, Type<headlight::Task::Draw> a1) {
  return headlight::Task(std::move(a0), std::move(a1));
}
Type<headlight::Task> use_325(Type<headlight::TaskInfo> a0, Type<headlight::Task::Draw> a1,
                              Type<headlight::Task::Lookup> a2) {
  return headlight::Task(std::move(a0), std::move(a1), std::move(a2));
}
Type<headlight::Task> use_326(Type<headlight::TaskInfo> a0, Type<headlight::Index> a1,
                              Type<headlight::Task::Lookup> a2, Type<headlight::Task::Lookup> a3) {
  return headlight::Task(std::move(a0), std::move(a1), std::move(a2), std::move(a3));
}
Type<const headlight::TaskInfo&> use_327(const headlight::Task& self) { return self.info(); }
Type<headlight::Batch> use_328(const headlight::Task& self, Type<std::uint64_t> a0, Type<headlight::Index> a1,
                               Type<headlight::Index> a2) {
  return self.batch(std::move(a0), std::move(a1), std::move(a2));
}
Type<headlight::Batch> use_329(const headlight::Task& self, Type<headlight::Index> a0) {
  return self.validation(std::move(a0));
}
Type<headlight::Batch> use_330(const headlight::Task& self, Type<headlight::Index> a0,
                               Type<headlight::Index> a1) {
  return self.validation(std::move(a0), std::move(a1));
}
}  // namespace headlight::released_data_task
