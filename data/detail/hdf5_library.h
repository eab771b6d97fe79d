// What the HDF5 reader and writer share.
#pragma once

#include <headlight/autograd/tensor.h>

#include <hdf5.h>

#include <mutex>
#include <utility>

namespace headlight::detail {

// Held around all calls into HDF5, which may not be built for threads and prints its errors by default.
class Hdf5Lock {
 public:
  Hdf5Lock() : lock_(mutex()) {
    // After a damaged file or a failed write, the library's exit handler can crash. We close all we open.
    [[maybe_unused]] static const herr_t once = H5dont_atexit();
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~Hdf5Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }
  Hdf5Lock(const Hdf5Lock&) = delete;
  Hdf5Lock& operator=(const Hdf5Lock&) = delete;

 private:
  static std::recursive_mutex& mutex() {
    static std::recursive_mutex instance;
    return instance;
  }

  std::lock_guard<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

// Owns an identifier of any kind.
class Hdf5Id {
 public:
  Hdf5Id(hid_t id = -1) : id_(id) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(other.release()) {}
  Hdf5Id& operator=(Hdf5Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Id() {
    if (id_ < 0) return;
    const Hdf5Lock lock;
    H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

inline hid_t hdf5_type(DType dtype) {
  return dtype == DType::f32 ? H5T_NATIVE_FLOAT : dtype == DType::f64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT32;
}

// Files are replaced by renaming and never changed, so they need no locks, which cluster file systems lack.
inline Hdf5Id hdf5_file_access() {
  Hdf5Id access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);
  return access;
}

// The innermost cause on this thread's error stack.
inline std::string hdf5_error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  return cause;
}

}  // namespace headlight::detail
