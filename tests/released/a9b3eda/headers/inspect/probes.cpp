#include <headlight/inspect/probes.h>

namespace headlight::released_inspect_probes {
template <class T>
using Type = T;
using headlight::Activation;
using headlight::Batch;
using headlight::Dependency;
using headlight::DType;
using headlight::Error;
using headlight::Index;
using headlight::Random;
using headlight::Token;
static_assert(sizeof(headlight::Probe) > 0);
Type<std::string&> use_612(headlight::Probe& self) { return self.name; }
Type<std::vector<Batch>&> use_613(headlight::Probe& self) { return self.batches; }
Type<headlight::Probe> use_614(Type<std::string> a0, Type<std::vector<Batch>> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::Probe> use_615(Type<std::string> a0, Type<std::vector<Batch>> a1) {
  return {.name = std::move(a0), .batches = std::move(a1)};
}
static_assert(sizeof(headlight::ProbeOptions) > 0);
Type<std::optional<Token>&> use_616(headlight::ProbeOptions& self) { return self.bos; }
Type<std::vector<Index>&> use_617(headlight::ProbeOptions& self) { return self.periods; }
Type<headlight::Index&> use_618(headlight::ProbeOptions& self) { return self.sequences; }
Type<std::vector<Token>&> use_619(headlight::ProbeOptions& self) { return self.tokens; }
Type<std::uint64_t&> use_620(headlight::ProbeOptions& self) { return self.seed; }
Type<headlight::ProbeOptions> use_621(Type<std::optional<Token>> a0, Type<std::vector<Index>> a1,
                                      Type<headlight::Index> a2, Type<std::vector<Token>> a3,
                                      Type<std::uint64_t> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::ProbeOptions> use_622(Type<std::optional<Token>> a0, Type<std::vector<Index>> a1,
                                      Type<headlight::Index> a2, Type<std::vector<Token>> a3,
                                      Type<std::uint64_t> a4) {
  return {.bos = std::move(a0),
          .periods = std::move(a1),
          .sequences = std::move(a2),
          .tokens = std::move(a3),
          .seed = std::move(a4)};
}
Type<headlight::Probe> use_623(Type<const headlight::TransformerConfig&> a0) {
  return headlight::repeat_probe(a0);
}
Type<headlight::Probe> use_624(Type<const headlight::TransformerConfig&> a0,
                               Type<const headlight::ProbeOptions&> a1) {
  return headlight::repeat_probe(a0, a1);
}
Type<headlight::Probe> use_625(Type<const headlight::TransformerConfig&> a0) {
  return headlight::corrupted_probe(a0);
}
Type<headlight::Probe> use_626(Type<const headlight::TransformerConfig&> a0,
                               Type<const headlight::ProbeOptions&> a1) {
  return headlight::corrupted_probe(a0, a1);
}
Type<headlight::Probe> use_627(Type<const headlight::TransformerConfig&> a0,
                               Type<const std::vector<Token>&> a1) {
  return headlight::sequence_probe(a0, a1);
}
Type<headlight::Probe> use_628(Type<const headlight::TransformerConfig&> a0,
                               Type<const std::vector<Token>&> a1, Type<std::string> a2) {
  return headlight::sequence_probe(a0, a1, std::move(a2));
}
Type<headlight::Probe> use_629(Type<const headlight::Task&> a0) { return headlight::validation_probe(a0); }
Type<headlight::Probe> use_630(Type<const headlight::Task&> a0, Type<headlight::Index> a1,
                               Type<std::string> a2) {
  return headlight::validation_probe(a0, std::move(a1), std::move(a2));
}
}  // namespace headlight::released_inspect_probes
