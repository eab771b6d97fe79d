#pragma once

#include <headlight/autograd/tensor.h>

#include <filesystem>

namespace headlight {

// Opening checks every header against its file's size and reads no tensor. F32, F16 and BF16 read as f32,
// F64 as f64 and I32 as i32; another type is an error only if that tensor is read. Threads may share it.
class SafetensorsReader {
 public:
  // A .safetensors file, an index of shards, or a folder with model.safetensors or its .index.json.
  explicit SafetensorsReader(const std::filesystem::path& path);

  std::vector<std::string> names() const;  // sorted
  bool contains(const std::string& name) const;
  Shape shape(const std::string& name) const;

  Tensor read(const std::string& name) const;

  // `destination` has the stored shape and may be any view, such as a transposed or sliced parameter. No
  // second copy of the tensor is held.
  void read_into(const std::string& name, Tensor destination) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

// Atomic. The tensors may be views. The metadata is {"format": "pt"}, which transformers asks for.
void write_safetensors(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors);

}  // namespace headlight
