#include <headlight/inspect/report/patterns.h>

namespace headlight::released_inspect_report_patterns {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Head;
using headlight::Index;
using headlight::LinearOptions;
using headlight::Module;
using headlight::Observer;
using headlight::Random;
using headlight::Token;
using headlight::Transformer;
static_assert(sizeof(headlight::PatternHistory) > 0);
using Snapshot = headlight::PatternHistory::Snapshot;
static_assert(sizeof(headlight::PatternHistory::Snapshot) > 0);
Type<headlight::Index&> use_0(headlight::PatternHistory::Snapshot& self) { return self.step; }
Type<std::vector<std::uint8_t>&> use_1(headlight::PatternHistory::Snapshot& self) { return self.levels; }
Type<headlight::PatternHistory::Snapshot> use_2(Type<headlight::Index> a0,
                                                Type<std::vector<std::uint8_t>> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::PatternHistory::Snapshot> use_3(Type<headlight::Index> a0,
                                                Type<std::vector<std::uint8_t>> a1) {
  return {.step = std::move(a0), .levels = std::move(a1)};
}
Type<headlight::PatternHistory> use_4() { return headlight::PatternHistory(); }
Type<headlight::PatternHistory> use_5(Type<std::string> a0, Type<std::vector<Token>> a1) {
  return headlight::PatternHistory(std::move(a0), std::move(a1));
}
Type<headlight::PatternHistory> use_6(Type<const headlight::TransformerConfig&> a0,
                                      Type<const headlight::Task&> a1) {
  return headlight::PatternHistory(a0, a1);
}
Type<void> use_7(headlight::PatternHistory& self, Type<headlight::Index> a0,
                 Type<headlight::Transformer&> a1) {
  return self.record(std::move(a0), a1);
}
Type<void> use_8(const headlight::PatternHistory& self, Type<const std::filesystem::path&> a0) {
  return self.save(a0);
}
Type<headlight::PatternHistory> use_9(headlight::PatternHistory& self,
                                      Type<const std::filesystem::path&> a0) {
  return self.load(a0);
}
Type<const std::string&> use_10(const headlight::PatternHistory& self) { return self.name(); }
Type<const std::vector<Token>&> use_11(const headlight::PatternHistory& self) { return self.tokens(); }
Type<const std::vector<Head>&> use_12(const headlight::PatternHistory& self) { return self.heads(); }
Type<const std::vector<Snapshot>&> use_13(const headlight::PatternHistory& self) { return self.snapshots(); }
}  // namespace headlight::released_inspect_report_patterns
