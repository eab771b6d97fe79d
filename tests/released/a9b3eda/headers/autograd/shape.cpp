#include <headlight/autograd/shape.h>

namespace headlight::released_autograd_shape {
template <class T>
using Type = T;
using headlight::Index;
static_assert(sizeof(headlight::Shape) > 0);
Type<int> use_161() { return headlight::Shape::max_rank; }
Type<headlight::Shape> use_162() { return headlight::Shape(); }
Type<headlight::Shape> use_163(Type<std::initializer_list<Index>> a0) {
  return headlight::Shape(std::move(a0));
}
Type<int> use_164(const headlight::Shape& self) { return self.rank(); }
Type<headlight::Index> use_165(const headlight::Shape& self) { return self.count(); }
Type<headlight::Index> use_166(const headlight::Shape& self, Type<int> a0) {
  return self.operator[](std::move(a0));
}
Type<headlight::Index&> use_167(headlight::Shape& self, Type<int> a0) {
  return self.operator[](std::move(a0));
}
Type<const headlight::Index*> use_168(const headlight::Shape& self) { return self.begin(); }
Type<const headlight::Index*> use_169(const headlight::Shape& self) { return self.end(); }
Type<void> use_170(headlight::Shape& self, Type<headlight::Index> a0) {
  return self.push_back(std::move(a0));
}
Type<headlight::Shape> use_171(const headlight::Shape& self, Type<int> a0, Type<headlight::Index> a1) {
  return self.with(std::move(a0), std::move(a1));
}
Type<headlight::Shape> use_172(const headlight::Shape& self, Type<int> a0) {
  return self.without(std::move(a0));
}
Type<bool> use_173(const headlight::Shape& self, Type<const headlight::Shape&> a0) { return self == a0; }
Type<std::string> use_174(Type<const headlight::Shape&> a0) { return headlight::to_string(a0); }
Type<std::ostream&> use_175(Type<std::ostream&> a0, Type<const headlight::Shape&> a1) {
  return headlight::operator<<(a0, a1);
}
}  // namespace headlight::released_autograd_shape
