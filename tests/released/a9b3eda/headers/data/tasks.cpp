#include <headlight/data/tasks.h>

namespace headlight::released_data_tasks {
template <class T>
using Type = T;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Random;
using headlight::Token;
static_assert(sizeof(headlight::InductionOptions) > 0);
Type<headlight::Index&> use_331(headlight::InductionOptions& self) { return self.vocabulary; }
Type<headlight::Index&> use_332(headlight::InductionOptions& self) { return self.context; }
Type<headlight::Index&> use_333(headlight::InductionOptions& self) { return self.min_period; }
Type<headlight::Index&> use_334(headlight::InductionOptions& self) { return self.max_period; }
Type<headlight::InductionOptions> use_335(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                          Type<headlight::Index> a2, Type<headlight::Index> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::InductionOptions> use_336(Type<headlight::Index> a0, Type<headlight::Index> a1,
                                          Type<headlight::Index> a2, Type<headlight::Index> a3) {
  return {.vocabulary = std::move(a0),
          .context = std::move(a1),
          .min_period = std::move(a2),
          .max_period = std::move(a3)};
}
Type<headlight::Task> use_337() { return headlight::induction_task(); }
Type<headlight::Task> use_338(Type<const headlight::InductionOptions&> a0) {
  return headlight::induction_task(a0);
}
static_assert(sizeof(headlight::GrammarOptions) > 0);
Type<headlight::Index&> use_339(headlight::GrammarOptions& self) { return self.context; }
Type<headlight::GrammarOptions> use_340(Type<headlight::Index> a0) { return {std::move(a0)}; }
Type<headlight::GrammarOptions> use_341(Type<headlight::Index> a0) { return {.context = std::move(a0)}; }
Type<headlight::Task> use_342() { return headlight::grammar_task(); }
Type<headlight::Task> use_343(Type<const headlight::GrammarOptions&> a0) {
  return headlight::grammar_task(a0);
}
static_assert(sizeof(headlight::MarkovOptions) > 0);
Type<headlight::Index&> use_344(headlight::MarkovOptions& self) { return self.states; }
Type<headlight::Index&> use_345(headlight::MarkovOptions& self) { return self.context; }
Type<headlight::MarkovOptions> use_346(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::MarkovOptions> use_347(Type<headlight::Index> a0, Type<headlight::Index> a1) {
  return {.states = std::move(a0), .context = std::move(a1)};
}
Type<headlight::Task> use_348() { return headlight::markov_task(); }
Type<headlight::Task> use_349(Type<const headlight::MarkovOptions&> a0) { return headlight::markov_task(a0); }
static_assert(sizeof(headlight::FileOptions) > 0);
Type<headlight::Index&> use_350(headlight::FileOptions& self) { return self.context; }
Type<std::optional<Tokenizer>&> use_351(headlight::FileOptions& self) { return self.tokenizer; }
Type<headlight::Index&> use_352(headlight::FileOptions& self) { return self.vocabulary; }
Type<double&> use_353(headlight::FileOptions& self) { return self.validation_share; }
Type<std::string&> use_354(headlight::FileOptions& self) { return self.field; }
Type<headlight::FileOptions> use_355(Type<headlight::Index> a0, Type<std::optional<Tokenizer>> a1,
                                     Type<headlight::Index> a2, Type<double> a3, Type<std::string> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::FileOptions> use_356(Type<headlight::Index> a0, Type<std::optional<Tokenizer>> a1,
                                     Type<headlight::Index> a2, Type<double> a3, Type<std::string> a4) {
  return {.context = std::move(a0),
          .tokenizer = std::move(a1),
          .vocabulary = std::move(a2),
          .validation_share = std::move(a3),
          .field = std::move(a4)};
}
Type<headlight::Task> use_357(Type<const std::filesystem::path&> a0) { return headlight::file_task(a0); }
Type<headlight::Task> use_358(Type<const std::filesystem::path&> a0, Type<const headlight::FileOptions&> a1) {
  return headlight::file_task(a0, a1);
}
}  // namespace headlight::released_data_tasks
