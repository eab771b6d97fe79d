#include <headlight/data/hdf5.h>

#include <headlight/data/detail/hdf5_library.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/tensor_bytes.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#ifdef HEADLIGHT_SANITIZE
// libhdf5 loses a block whenever a header fails its checksum.
extern "C" const char* __lsan_default_suppressions() { return "leak:libhdf5\n"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif

namespace headlight {
using detail::Hdf5Id;
using detail::Hdf5Lock;

namespace {

constexpr std::size_t max_string_bytes = std::size_t{64} << 20;
constexpr double max_compression = 1100;  // deflate cannot do better
// For any other order HDF5 1.10 builds a table, and crashes in freeing it if the group is damaged.
constexpr H5_iter_order_t link_order = H5_ITER_NATIVE;

struct Link {
  std::string name;
  H5L_type_t type;
};

herr_t collect_link(hid_t /*group*/, const char* name, const H5L_info_t* info, void* links) {
  static_cast<std::vector<Link>*>(links)->push_back({name, info->type});
  return 0;
}

// By default HDF5 clips an integer that doesn't fit.
H5T_conv_ret_t refuse_clipping(H5T_conv_except_t /*kind*/, hid_t /*from*/, hid_t /*to*/, void* /*source*/,
                               void* /*destination*/, void* clipped) {
  *static_cast<bool*>(clipped) = true;
  return H5T_CONV_ABORT;
}

}  // namespace

struct Hdf5Reader::State {
  struct Dataset {
    std::string name;
    Hdf5Id id;
    Hdf5Id type;
    Shape shape;
  };

  [[noreturn]] void fail(const std::string& name, std::string_view cause) const {
    throw InputError(fmt::format("{}: {} {}", source, excerpt(name, 200), cause));
  }

  template <class Result>
  Result check(Result result, const std::string& name) const {
    if (result >= 0) return result;
    const std::string cause = detail::hdf5_error();
    const auto mentions = [&](const char* word) { return cause.find(word) != std::string::npos; };
    // To the library, a structure from a later release has a bad version or an unknown kind.
    const std::string part = name == "/" ? "it" : excerpt(name, 200);
    if (mentions("version") || mentions("unknown")) {
      throw InputError(
          fmt::format("{} may need a newer HDF5 than this {}.{}.{}, or is damaged: {} cannot be read ({}); "
                      "write it again in an older format, as with h5py's libver='earliest'",
                      source, H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, part, printable(cause)));
    }
    throw InputError(
        fmt::format("{} is damaged or truncated: {} cannot be read ({})", source, part, printable(cause)));
  }

  void refuse_outside_data(const std::string& name) const {
    const Hdf5Id object = check(H5Oopen(file, name.c_str(), H5P_DEFAULT), name);
    if (H5Iget_type(object) != H5I_DATASET) return;
    const Hdf5Id creation = check(H5Dget_create_plist(object), name);
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
      fail(name, "is a virtual dataset, which refers to other files; that is refused");
    if (H5Pget_external_count(creation) != 0)
      fail(name, "has external storage, which refers to other files; that is refused");
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
      const H5Z_filter_t filter = H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
      if (filter != H5Z_FILTER_FLETCHER32 && filter != H5Z_FILTER_DEFLATE && filter != H5Z_FILTER_SHUFFLE) {
        fail(name,
             fmt::format("needs the filter {}, which is refused; save it uncompressed or with gzip", filter));
      }
    }
  }

  bool contains(const std::string& name) const {
    return name == "/" || (!name.empty() && H5Lexists(file, name.c_str(), H5P_DEFAULT) > 0);
  }

  Hdf5Id open(const std::string& name, H5I_type_t kind) const {
    if (!contains(name)) fail(name, "is missing");
    Hdf5Id object = check(H5Oopen(file, name.c_str(), H5P_DEFAULT), name);
    if (H5Iget_type(object) != kind) fail(name, kind == H5I_GROUP ? "is not a group" : "is not a dataset");
    return object;
  }

  // The latest dataset stays open, so that its chunk cache serves a run of small reads.
  const Dataset& dataset(const std::string& name) const {
    if (latest.id >= 0 && latest.name == name) return latest;
    Dataset found{name, open(name, H5I_DATASET)};
    found.type = check(H5Dget_type(found.id), name);
    const Hdf5Id space = check(H5Dget_space(found.id), name);
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    const int rank = check(H5Sget_simple_extent_dims(space, sizes.data(), nullptr), name);
    if (rank > Shape::max_rank)
      fail(name, fmt::format("has {} axes; the limit is {}", rank, Shape::max_rank));
    if (H5Sget_simple_extent_type(space) == H5S_NULL) fail(name, "has no values");
    auto bytes = static_cast<double>(H5Tget_size(found.type));
    for (int axis = 0; axis < rank; ++axis) {
      bytes *= static_cast<double>(std::max<hsize_t>(sizes[axis], 1));
      found.shape.push_back(static_cast<Index>(sizes[axis]));
    }
    const bool compressed = H5Pget_nfilters(Hdf5Id(H5Dget_create_plist(found.id))) > 0;
    if (bytes > (compressed ? max_compression : 1) * static_cast<double>(file_size) + (1 << 24)) {
      fail(name,
           fmt::format("claims the shape {}, which a file of this size cannot hold", to_string(found.shape)));
    }
    return latest = std::move(found);
  }

  DType dtype(const Dataset& data) const {
    if (H5Tget_class(data.type) == H5T_INTEGER) return DType::i32;
    if (H5Tget_class(data.type) != H5T_FLOAT) fail(data.name, "does not hold numbers");
    return H5Tget_size(data.type) > sizeof(float) ? DType::f64 : DType::f32;
  }

  void read(const Dataset& data, DType as, hid_t memory_space, hid_t file_space, void* values) const {
    bool clipped = false;
    const Hdf5Id transfer = H5Pcreate(H5P_DATASET_XFER);
    if (as == DType::i32) H5Pset_type_conv_cb(transfer, refuse_clipping, &clipped);
    H5Pset_buffer(transfer, 1 << 16, nullptr, nullptr);  // each conversion clears one; the default is 1 MB
    const herr_t status = H5Dread(data.id, detail::hdf5_type(as), memory_space, file_space, transfer, values);
    if (clipped) fail(data.name, "holds an integer that does not fit in 32 bits");
    check(status, data.name);
  }

  Hdf5Id attribute(const std::string& name, const std::string& object) const {
    if (!contains(object) ||
        check(H5Aexists_by_name(file, object.c_str(), name.c_str(), H5P_DEFAULT), name) == 0) {
      fail(name, "is missing from the attributes");
    }
    Hdf5Id found = check(H5Aopen_by_name(file, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), name);
    if (H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(found))) != 1) fail(name, "is not a single value");
    return found;
  }

  // We write strings of fixed length; h5py writes them of variable length.
  template <class Read>
  std::string read_string(const std::string& name, hid_t type, Read read_value) const {
    if (H5Tget_class(type) != H5T_STRING) fail(name, "is not a string");
    if (H5Tis_variable_str(type) > 0) {
      char* characters = nullptr;
      check(read_value(&characters), name);
      const std::unique_ptr<char, herr_t (*)(void*)> owner(characters, H5free_memory);
      return characters != nullptr ? characters : "";
    }
    if (H5Tget_size(type) > max_string_bytes)
      fail(name, fmt::format("is longer than the limit of {} bytes", max_string_bytes));
    std::string text(H5Tget_size(type), '\0');
    check(read_value(text.data()), name);
    text.resize(text.find_last_not_of('\0') + 1);
    return text;
  }

  std::string source;
  std::uint64_t file_size = 0;
  Hdf5Id file;
  mutable Dataset latest;  // guarded by Hdf5Lock
};

Hdf5Reader::Hdf5Reader(const std::filesystem::path& path) {
  const detail::InputFile input(path);
  detail::refuse_lfs_pointer(input.read_up_to(0, 64), input.name());
  const auto state = std::make_shared<State>(State{input.name(), input.size()});
  const Hdf5Lock lock;
  if (H5Fis_hdf5(path.c_str()) == 0) {
    throw InputError(input.name() +
                     (input.size() == 0 ? " is empty" : " is not an HDF5 file, or its start is damaged"));
  }
  state->file = state->check(H5Fopen(path.c_str(), H5F_ACC_RDONLY, detail::hdf5_file_access()), "/");
  std::vector<Link> links;
  state->check(H5Lvisit(state->file, H5_INDEX_NAME, link_order, collect_link, &links), "/");
  for (const Link& link : links) {
    if (link.type == H5L_TYPE_SOFT) state->fail(link.name, "is a soft link; links are refused");
    if (link.type != H5L_TYPE_HARD)
      state->fail(link.name, "is an external link, which refers to other files; that is refused");
    state->refuse_outside_data(link.name);
  }
  state_ = state;
}

bool Hdf5Reader::contains(const std::string& name) const {
  const Hdf5Lock lock;
  return state_->contains(name);
}

std::vector<std::string> Hdf5Reader::names(const std::string& group) const {
  const Hdf5Lock lock;
  std::vector<Link> links;
  const Hdf5Id opened = state_->open(group, H5I_GROUP);
  state_->check(H5Literate(opened, H5_INDEX_NAME, link_order, nullptr, collect_link, &links), group);
  std::vector<std::string> names;
  names.reserve(links.size());
  for (Link& link : links) names.push_back(std::move(link.name));
  std::sort(names.begin(), names.end());
  return names;
}

Shape Hdf5Reader::shape(const std::string& name) const {
  const Hdf5Lock lock;
  return state_->dataset(name).shape;
}

DType Hdf5Reader::dtype(const std::string& name) const {
  const Hdf5Lock lock;
  return state_->dtype(state_->dataset(name));
}

Tensor Hdf5Reader::read(const std::string& name) const {
  Tensor values = empty(shape(name), dtype(name));
  read_into(name, values);
  return values;
}

void Hdf5Reader::read_into(const std::string& name, Tensor destination) const {
  const Hdf5Lock lock;
  const State::Dataset& data = state_->dataset(name);
  const DType stored = state_->dtype(data);
  if (data.shape != destination.shape() || (stored == DType::i32) != (destination.dtype() == DType::i32)) {
    state_->fail(name,
                 fmt::format("is {} {}, but {} {} was expected", to_string(stored), to_string(data.shape),
                             to_string(destination.dtype()), to_string(destination.shape())));
  }
  if (destination.count() == 0) return;
  Tensor buffer = destination.is_contiguous() ? destination : empty(data.shape, destination.dtype());
  state_->read(data, buffer.dtype(), H5S_ALL, H5S_ALL, detail::mutable_bytes_of(buffer).data());
  if (!buffer.is(destination)) destination.assign(buffer);
}

void Hdf5Reader::read_integers(const std::string& name, Index first, std::span<std::int32_t> values) const {
  const Hdf5Lock lock;
  const State::Dataset& data = state_->dataset(name);
  const Shape& shape = data.shape;
  if (state_->dtype(data) != DType::i32 || shape.rank() == 0)
    state_->fail(name, "is not an array of integers");
  if (first < 0 || first > shape.count() - std::ssize(values)) {
    state_->fail(name, fmt::format("has {} elements, so {} cannot be read from {} on", shape.count(),
                                   values.size(), first));
  }
  const Hdf5Id place = state_->check(H5Dget_space(data.id), name);
  while (!values.empty()) {
    // The largest box that starts at `first`: whole trailing axes, then a part of the one before them.
    std::array<hsize_t, Shape::max_rank> start{};
    std::array<hsize_t, Shape::max_rank> box{};
    Index count = 1;
    Index stride = 1;
    for (int axis = shape.rank() - 1; axis >= 0; stride *= shape[axis--]) {
      const Index offset = first / stride % shape[axis];
      const Index size =
          count == stride ? std::min<Index>(shape[axis] - offset, std::ssize(values) / stride) : 1;
      start[axis] = offset;
      box[axis] = size;
      count *= size;
    }
    state_->check(H5Sselect_hyperslab(place, H5S_SELECT_SET, start.data(), nullptr, box.data(), nullptr),
                  name);
    state_->read(data, DType::i32, Hdf5Id(H5Screate_simple(shape.rank(), box.data(), nullptr)), place,
                 values.data());
    first += count;
    values = values.subspan(count);
  }
}

std::string Hdf5Reader::read_text(const std::string& name) const {
  const Hdf5Lock lock;
  const State::Dataset& data = state_->dataset(name);
  if (data.shape.count() != 1) state_->fail(name, "is not a single string");
  return state_->read_string(name, data.type, [&](void* value) {
    return H5Dread(data.id, data.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value);
  });
}

bool Hdf5Reader::has_attribute(const std::string& name, const std::string& object) const {
  const Hdf5Lock lock;
  return state_->contains(object) &&
         state_->check(H5Aexists_by_name(state_->file, object.c_str(), name.c_str(), H5P_DEFAULT), name) > 0;
}

std::int64_t Hdf5Reader::integer_attribute(const std::string& name, const std::string& object) const {
  const Hdf5Lock lock;
  const Hdf5Id attribute = state_->attribute(name, object);
  if (H5Tget_class(Hdf5Id(H5Aget_type(attribute))) != H5T_INTEGER) state_->fail(name, "is not an integer");
  std::int64_t value = 0;
  state_->check(H5Aread(attribute, H5T_NATIVE_INT64, &value), name);
  return value;
}

std::string Hdf5Reader::string_attribute(const std::string& name, const std::string& object) const {
  const Hdf5Lock lock;
  const Hdf5Id attribute = state_->attribute(name, object);
  const Hdf5Id type = state_->check(H5Aget_type(attribute), name);
  return state_->read_string(name, type, [&](void* value) { return H5Aread(attribute, type, value); });
}

}  // namespace headlight
