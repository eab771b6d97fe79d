#include <headlight/train/tensorboard.h>

namespace headlight::released_train_tensorboard {
template <class T>
using Type = T;
using headlight::Index;
static_assert(sizeof(headlight::TensorBoardWriter) > 0);
Type<headlight::TensorBoardWriter> use_1262(Type<const std::filesystem::path&> a0) {
  return headlight::TensorBoardWriter(a0);
}
Type<void> use_1263(headlight::TensorBoardWriter& self, Type<std::string_view> a0, Type<double> a1,
                    Type<headlight::Index> a2) {
  return self.add_scalar(std::move(a0), std::move(a1), std::move(a2));
}
Type<void> use_1264(headlight::TensorBoardWriter& self) { return self.flush(); }
}  // namespace headlight::released_train_tensorboard
