#include <headlight/train/task.h>

namespace headlight::released_train_task {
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
Type<headlight::Task> use_1259(Type<const headlight::RunConfig&> a0) { return headlight::make_task(a0); }
Type<headlight::Task> use_1260(Type<const headlight::RunConfig&> a0,
                               Type<const std::optional<Tokenizer>&> a1) {
  return headlight::make_task(a0, a1);
}
Type<headlight::Task> use_1261(Type<const headlight::LoadedModel&> a0) {
  return headlight::training_task(a0);
}
}  // namespace headlight::released_train_task
