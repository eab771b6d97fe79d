// Tensors in HDF5 files. Names are paths such as "parameters/embed.weight". Attributes belong to the root
// unless `object` names a group or a dataset.
#pragma once

#include <headlight/autograd/tensor.h>

#include <filesystem>
#include <string_view>

namespace headlight {

// Nothing appears at `path` until commit(). Every part of the file has a checksum, and the same calls give
// the same bytes. Groups are made as names need them.
class Hdf5Writer {
 public:
  explicit Hdf5Writer(const std::filesystem::path& path);
  ~Hdf5Writer();

  void write(const std::string& name, const Tensor& tensor);  // goes to the file at once
  void append(const std::string& name, const Tensor& rows);   // starts a dataset, or extends its first axis
  void write_text(const std::string& name, std::string_view text);  // a dataset, for a string of any length
  void write_texts(const std::string& name, const Shape& shape, const std::vector<std::string>& texts);

  void set_attribute(const std::string& name, std::int64_t value, const std::string& object = "/");
  // At most 60,000 bytes; a tokenizer needs write_text().
  void set_attribute(const std::string& name, std::string_view value, const std::string& object = "/");

  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A file that is damaged, lacks what is asked for, refers to other files or needs a filter plugin is an
// InputError. A dataset's checksums are tested when it is read.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::filesystem::path& path);

  bool contains(const std::string& name) const;                          // a dataset or a group
  std::vector<std::string> names(const std::string& group = "/") const;  // its members, sorted
  Shape shape(const std::string& name) const;
  DType dtype(const std::string& name) const;  // every integer type reads as i32, if its values fit

  Tensor read(const std::string& name) const;
  void read_into(const std::string& name, Tensor destination) const;  // of the same shape; may be a view
  // Elements from `first` on of a dataset of integers, in row-major order.
  void read_integers(const std::string& name, Index first, std::span<std::int32_t> values) const;
  std::string read_text(const std::string& name) const;

  bool has_attribute(const std::string& name, const std::string& object = "/") const;
  std::int64_t integer_attribute(const std::string& name, const std::string& object = "/") const;
  std::string string_attribute(const std::string& name, const std::string& object = "/") const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace headlight
