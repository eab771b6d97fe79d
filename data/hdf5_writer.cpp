#include <headlight/data/hdf5.h>

#include <headlight/data/detail/hdf5_library.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/tensor_bytes.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace headlight {
using detail::Hdf5Id;
using detail::Hdf5Lock;

namespace {

using Sizes = std::vector<hsize_t>;

constexpr std::size_t max_attribute_bytes = 60'000;  // what fits in an object's header, under its checksum
constexpr hsize_t chunk_elements = 1 << 18;
constexpr hsize_t metadata_allowance = 1 << 17;  // more than one call adds besides its chunks
constexpr off_t superblock_end_field = 28;       // "end of file address", in the superblock of format 1.10

hsize_t divide_up(hsize_t a, hsize_t b) { return (a + b - 1) / b; }

// Whole trailing axes while they fit, then equal parts of the next, so that little padding is stored.
Sizes chunk_sizes(const Sizes& sizes) {
  Sizes chunk(sizes.size());
  hsize_t room = chunk_elements;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    const hsize_t size = std::max<hsize_t>(sizes[axis], 1);
    chunk[axis] = divide_up(size, divide_up(size, room));
    room = std::max<hsize_t>(room / size, 1);
  }
  return chunk;
}

// No times, so that equal runs give equal bytes; attributes stay in the object's header however many.
Hdf5Id creation_list(hid_t kind) {
  Hdf5Id list = H5Pcreate(kind);
  H5Pset_obj_track_times(list, false);
  H5Pset_attr_phase_change(list, 65535, 0);
  return list;
}

// Of fixed length, because variable-length strings go to a heap that has no checksum.
Hdf5Id string_type(std::size_t length) {
  Hdf5Id type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, std::max<std::size_t>(length, 1));
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

}  // namespace

struct Hdf5Writer::State {
  explicit State(const std::filesystem::path& path) : output(path) {}

  template <class Result>
  Result check(Result result, const std::string& name) {
    if (result >= 0) return result;
    failed = true;
    const std::string cause = detail::hdf5_error();
    if (cause.find(fmt::format("errno = {},", ENOSPC)) != std::string::npos) {
      detail::throw_write_error(output.path_, ENOSPC);
    }
    throw Error(fmt::format("cannot write {} to {}: {}", excerpt(name), detail::shown(output.path_),
                            printable(cause)));
  }

  // HDF5 cannot close a file after a write to it has failed. So the disk space is claimed first, where
  // running out is an ordinary error.
  void reserve(hsize_t bytes) {
    hsize_t used = 0;
    if (file >= 0) check(H5Fget_filesize(file, &used), "/");
    const hsize_t needed = used + bytes + metadata_allowance;
    static const std::string zeros(1 << 18, '\0');
    // From the file's end on, so that nothing of HDF5's is overwritten.
    for (off_t end = ::lseek(output.descriptor_, 0, SEEK_END); static_cast<hsize_t>(end) < needed;) {
      const ssize_t written =
          ::write(output.descriptor_, zeros.data(), std::min<hsize_t>(zeros.size(), needed - end));
      if (written >= 0) {
        end += written;
      } else if (errno != EINTR) {
        failed = true;
        detail::throw_write_error(output.path_, errno);
      }
    }
  }

  void require_open() const {
    if (file < 0 || failed) {
      throw Error(fmt::format("cannot write {}: {}", detail::shown(output.path_),
                              failed ? "an earlier write failed" : "it has been committed"));
    }
  }

  bool exists(const std::string& name) const {
    return name == "/" || H5Lexists(file, name.c_str(), H5P_DEFAULT) > 0;
  }

  // Makes `path` and the groups above it, where they are missing.
  void make_groups(const std::string& path) {
    if (path.empty() || exists(path)) return;
    make_parents(path);
    reserve(0);
    const Hdf5Id group = check(
        H5Gcreate2(file, path.c_str(), H5P_DEFAULT, creation_list(H5P_GROUP_CREATE), H5P_DEFAULT), path);
  }

  void make_parents(const std::string& name) {
    if (const std::size_t slash = name.rfind('/'); slash != std::string::npos)
      make_groups(name.substr(0, slash));
  }

  Hdf5Id create(const std::string& name, hid_t type, const Sizes& sizes, bool extendable) {
    make_parents(name);
    reserve(0);
    const int rank = static_cast<int>(sizes.size());
    const Hdf5Id creation = creation_list(H5P_DATASET_CREATE);
    Sizes limits = sizes;
    if (extendable) limits[0] = H5S_UNLIMITED;
    if (rank == 0) {
      H5Pset_layout(creation, H5D_COMPACT);  // a scalar cannot have chunks; this puts it in the header
    } else if (std::count(limits.begin(), limits.end(), 0) == 0 || extendable) {
      H5Pset_chunk(creation, rank, chunk_sizes(sizes).data());
      H5Pset_fletcher32(creation);
    }
    const Hdf5Id space = check(H5Screate_simple(rank, sizes.data(), limits.data()), name);
    return check(H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT), name);
  }

  // Writes a block of `sizes` from `first_row` on, and closes the dataset, which flushes its chunks.
  void store(const std::string& name, Hdf5Id dataset, hid_t type, const Sizes& sizes, hsize_t first_row,
             const void* values) {
    if (std::count(sizes.begin(), sizes.end(), 0) > 0) return;
    const int rank = static_cast<int>(sizes.size());
    const Hdf5Id place = check(H5Dget_space(dataset), name);
    if (rank > 0) {
      Sizes chunk(rank);
      check(H5Pget_chunk(Hdf5Id(H5Dget_create_plist(dataset)), rank, chunk.data()), name);
      hsize_t chunks = 1;
      hsize_t chunk_bytes = H5Tget_size(type);
      for (int axis = 0; axis < rank; ++axis) {
        chunks *= divide_up(sizes[axis] + (axis == 0 ? first_row % chunk[0] : 0), chunk[axis]);
        chunk_bytes *= chunk[axis];
      }
      reserve(chunks * (chunk_bytes + 64));  // with its checksum and its entry in the index
      Sizes start(rank);
      start[0] = first_row;
      check(H5Sselect_hyperslab(place, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr), name);
    }
    const Hdf5Id block = check(H5Screate_simple(rank, sizes.data(), nullptr), name);
    check(H5Dwrite(dataset, type, block, place, H5P_DEFAULT, values), name);
    check(H5Dclose(dataset.release()), name);
  }

  void set_attribute(const std::string& name, const std::string& object, hid_t type, const void* value) {
    require_open();
    make_groups(object);
    reserve(0);
    const Hdf5Id owner = check(H5Oopen(file, object.c_str(), H5P_DEFAULT), object);
    if (H5Aexists(owner, name.c_str()) > 0) check(H5Adelete(owner, name.c_str()), name);
    const Hdf5Id scalar = H5Screate(H5S_SCALAR);
    const Hdf5Id attribute =
        check(H5Acreate2(owner, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT), name);
    check(H5Awrite(attribute, type, value), name);
  }

  AtomicFile output;
  Hdf5Id file;
  bool failed = false;
};

Hdf5Writer::Hdf5Writer(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {
  const std::filesystem::path& temporary = state_->output.temporary_;
  if (temporary.empty()) {
    throw InputError(
        fmt::format("cannot write {}: HDF5 needs a regular file, not a pipe or device", detail::shown(path)));
  }
  const Hdf5Lock lock;
  const Hdf5Id access = detail::hdf5_file_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);  // checksums on names and chunk indexes
  state_->reserve(0);
  state_->file =
      state_->check(H5Fcreate(temporary.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access), "/");
  state_->reserve(0);  // creating has emptied it
}

Hdf5Writer::~Hdf5Writer() = default;

void Hdf5Writer::write(const std::string& name, const Tensor& tensor) {
  const Tensor values = detail::packed(tensor);
  const Sizes sizes(values.shape().begin(), values.shape().end());
  const Hdf5Lock lock;
  state_->require_open();
  const hid_t type = detail::hdf5_type(values.dtype());
  state_->store(name, state_->create(name, type, sizes, false), type, sizes, 0,
                detail::bytes_of(values).data());
}

void Hdf5Writer::append(const std::string& name, const Tensor& rows) {
  if (rows.rank() == 0) throw InputError(fmt::format("cannot append a scalar to {}", excerpt(name)));
  const Tensor values = detail::packed(rows);
  const Sizes sizes(values.shape().begin(), values.shape().end());
  const Hdf5Lock lock;
  State& state = *state_;
  state.require_open();
  const hid_t type = detail::hdf5_type(values.dtype());
  const void* data = detail::bytes_of(values).data();
  if (!state.exists(name))
    return state.store(name, state.create(name, type, sizes, true), type, sizes, 0, data);

  Hdf5Id dataset = state.check(H5Dopen2(state.file, name.c_str(), H5P_DEFAULT), name);
  Sizes extent(Shape::max_rank);
  extent.resize(
      state.check(H5Sget_simple_extent_dims(Hdf5Id(H5Dget_space(dataset)), extent.data(), nullptr), name));
  if (extent.size() != sizes.size() || !std::equal(sizes.begin() + 1, sizes.end(), extent.begin() + 1) ||
      H5Tequal(Hdf5Id(H5Dget_type(dataset)), type) <= 0) {
    throw InputError(fmt::format("cannot append {} {} to {}: its earlier rows have another shape or dtype",
                                 to_string(rows.dtype()), to_string(rows.shape()), excerpt(name)));
  }
  const hsize_t first_row = std::exchange(extent[0], extent[0] + sizes[0]);
  state.check(H5Dset_extent(dataset, extent.data()), name);
  state.store(name, std::move(dataset), type, sizes, first_row, data);
}

void Hdf5Writer::write_text(const std::string& name, std::string_view text) {
  const Hdf5Lock lock;
  state_->require_open();
  const Hdf5Id type = string_type(text.size());
  state_->store(name, state_->create(name, type, {1}, false), type, {1}, 0, text.empty() ? "" : text.data());
}

void Hdf5Writer::write_texts(const std::string& name, const Shape& shape,
                             const std::vector<std::string>& texts) {
  if (shape.rank() == 0 || shape.count() != std::ssize(texts))
    throw InputError(fmt::format("{} texts do not fill the shape {}", texts.size(), to_string(shape)));
  std::size_t width = 1;
  for (const std::string& text : texts) width = std::max(width, text.size());
  std::string cells(texts.size() * width, '\0');
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i].copy(&cells[i * width], width);

  const Hdf5Lock lock;
  state_->require_open();
  const Hdf5Id type = string_type(width);
  const Sizes sizes(shape.begin(), shape.end());
  state_->store(name, state_->create(name, type, sizes, false), type, sizes, 0, cells.data());
}

void Hdf5Writer::set_attribute(const std::string& name, std::int64_t value, const std::string& object) {
  const Hdf5Lock lock;
  state_->set_attribute(name, object, H5T_NATIVE_INT64, &value);
}

void Hdf5Writer::set_attribute(const std::string& name, std::string_view value, const std::string& object) {
  if (value.size() > max_attribute_bytes) {
    throw InputError(fmt::format("the attribute {} has {} bytes and the limit is {}; use write_text()",
                                 excerpt(name), value.size(), max_attribute_bytes));
  }
  const Hdf5Lock lock;
  state_->set_attribute(name, object, string_type(value.size()), value.empty() ? "" : value.data());
}

void Hdf5Writer::commit() {
  State& state = *state_;
  {
    const Hdf5Lock lock;
    state.require_open();
    state.reserve(0);
    state.check(H5Fclose(state.file.release()), "/");
  }
  // Gives back what was reserved and not used. Only the closed file knows its end: closing may move it.
  const int descriptor = state.output.descriptor_;
  std::uint64_t end = 0;
  if (::pread(descriptor, &end, sizeof end, superblock_end_field) != sizeof end ||
      ::ftruncate(descriptor, end) != 0) {
    detail::throw_write_error(state.output.path_, errno);
  }
  state.output.commit();
}

}  // namespace headlight
