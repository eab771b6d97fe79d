// HDF5 and safetensors.
#include "helpers.h"

#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/data/files.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/safetensors.h>

#include <fmt/format.h>
#include <hdf5.h>
#include <sys/resource.h>

#include <csignal>
#include <functional>
#include <thread>

using namespace headlight;
using namespace headlight::testing;
namespace fs = std::filesystem;

namespace {

std::vector<NamedTensor> samples() {
  const RandomScope scope(1);
  return {{"a/b/matrix", randn({3, 5})},
          {"a/view", transpose(randn({4, 6}, DType::f64))},
          {"größe", randint({7}, 100)},
          {"none", zeros({0, 3})},
          {"scalar", full({}, 2.5)}};
}

void write_samples(const fs::path& path) {
  Hdf5Writer writer(path);
  for (const NamedTensor& sample : samples()) writer.write(sample.name, sample.tensor);
  for (int i = 0; i < 9; ++i) writer.write("crowd/" + std::to_string(i), full({}, i));  // needs a name index
  for (int i = 0; i < 6; ++i) writer.append("rows", arange(2) + full({}, 2 * i, DType::i32));
  writer.write_text("text", "a long string");
  writer.set_attribute("version", 1);
  writer.set_attribute("config", "{\"é\": 1}", "a");
  writer.commit();
}

bool holds_samples(const fs::path& path) {
  const Hdf5Reader reader(path);
  bool same = reader.read_text("text") == "a long string" && reader.integer_attribute("version") == 1 &&
              reader.string_attribute("config", "a") == "{\"é\": 1}";
  for (const NamedTensor& sample : samples())
    same = same && same_bits(reader.read(sample.name), sample.tensor);
  for (int i = 0; i < 9; ++i) same = same && reader.read("crowd/" + std::to_string(i)).item() == i;
  return same && same_bits(reader.read("rows"), arange(12));
}

// A file as another program might write it: `prepare` gets the file and the creation list of "x", which is
// [4].
fs::path foreign_file(const fs::path& path, hid_t type, const void* values,
                      const std::function<void(hid_t, hid_t)>& prepare) {
  const hsize_t size = 4;
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  const hid_t space = H5Screate_simple(1, &size, nullptr);
  prepare(file, creation);
  const hid_t dataset = H5Dcreate2(file, "x", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  if (values != nullptr) H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  for (const hid_t id : {dataset, space, creation, file}) H5Idec_ref(id);
  return path;
}

// Makes writes past a size fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &outer_);
    const rlimit limit{bytes, outer_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &outer_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit outer_{};
};

std::string safetensors(const std::string& header, const std::string& data) {
  return raw<std::uint64_t>({header.size()}) + header + data;
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape, int begin,
                  int end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, type, shape, begin,
                     end);
}

}  // namespace

TEST_CASE("HDF5 keeps tensors, strings and attributes") {
  const ScratchFolder folder;
  write_samples(folder / "f.h5");
  CHECK(holds_samples(folder / "f.h5"));
  const Hdf5Reader reader(folder / "f.h5");
  CHECK(reader.names("a") == std::vector<std::string>{"b", "view"});
  CHECK(reader.names("crowd") == std::vector<std::string>{"0", "1", "2", "3", "4", "5", "6", "7", "8"});
  CHECK(!reader.contains("a/c/d"));
  CHECK(!reader.has_attribute("config"));
  const Tensor destination = zeros({5, 3});
  reader.read_into("a/b/matrix", transpose(destination));
  CHECK(same_bits(transpose(destination), samples()[0].tensor));
  CHECK_REFUSED(reader.read_into("a/b/matrix", destination), "is f32 [3, 5], but f32 [5, 3] was expected");
  CHECK_REFUSED(reader.read("a/c"), "f.h5: \"a/c\" is missing");
  CHECK_REFUSED(reader.read("text"), "does not hold numbers");
  CHECK_REFUSED(reader.string_attribute("version"), "not a string");
  CHECK_REFUSED(Hdf5Reader(put(folder / "g.h5", "text")), "not an HDF5 file");
}

TEST_CASE("HDF5 takes large tensors, long strings and rows as they come") {
  const ScratchFolder folder;
  const Tensor large = randn({7, 300, 301});
  const std::string text(1 << 20, 'x');
  Hdf5Writer writer(folder / "f.h5");
  writer.write("large", large);
  for (const Index row : {0, 3, 6}) writer.append("rows", slice(large, 0, row, std::min<Index>(row + 3, 7)));
  CHECK_REFUSED(writer.append("rows", zeros({1, 300})), "another shape");
  writer.write_text("text", text);
  writer.write_text("empty", "");
  writer.set_attribute("note", text.substr(0, 60'000));
  CHECK_REFUSED(writer.set_attribute("note", text), "write_text");
  CHECK(!fs::exists(folder / "f.h5"));
  writer.commit();

  const Hdf5Reader reader(folder / "f.h5");
  CHECK(same_bits(reader.read("large"), large));
  CHECK(same_bits(reader.read("rows"), large));
  CHECK(reader.read_text("text") == text);
  CHECK(reader.read_text("empty").empty());
  CHECK(reader.string_attribute("note").size() == 60'000);
}

TEST_CASE("many datasets can grow side by side") {
  const ScratchFolder folder;
  const Tensor values = randn({40, 5});
  Hdf5Writer writer(folder / "f.h5");
  for (Index row = 0; row < 40; row += 2) {
    for (int i = 0; i < 60; ++i) writer.append(std::to_string(i), slice(values, 0, row, row + 2));
  }
  writer.commit();
  const Hdf5Reader reader(folder / "f.h5");
  for (int i = 0; i < 60; ++i) CHECK(same_bits(reader.read(std::to_string(i)), values));
}

TEST_CASE("an HDF5 file is the same a second later, and can be replaced under a reader") {
  const ScratchFolder folder;
  write_samples(folder / "f.h5");
  const std::string first = read_file(folder / "f.h5");
  CHECK(first.size() < 20'000);
  const Hdf5Reader reader(folder / "f.h5");
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  write_samples(folder / "f.h5");
  CHECK((read_file(folder / "f.h5") == first));
  CHECK(reader.read("scalar").item() == 2.5);
}

TEST_CASE("no flipped bit or truncation of an HDF5 file goes unnoticed") {
  const ScratchFolder folder;
  write_samples(folder / "good.h5");
  const std::string good = read_file(folder / "good.h5");
  int refused = 0;
  for (std::size_t at = 0; at < good.size(); at += 11) {
    std::string bad = good;
    bad[at] = static_cast<char>(bad[at] ^ 1 << at % 8);
    try {
      CHECK(holds_samples(put(folder / "bad.h5", bad)));  // the bit was in unused space
    } catch (const InputError&) {
      ++refused;
    }
    fs::remove(folder / "bad.h5");
  }
  CHECK(refused > 200);
  for (const std::size_t size : {std::size_t{20}, good.size() / 2, good.size() - 1}) {
    CHECK_REFUSED(holds_samples(put(folder / "bad.h5", good.substr(0, size))), "damaged or truncated");
  }
}

TEST_CASE("running out of space keeps the old file, and leaves nothing open or behind") {
  const ScratchFolder folder;
  write_samples(folder / "f.h5");
  const Tensor large = zeros({100'000});
  const auto open_files = [] { return H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE); };
  const auto open_before = open_files();
  for (const rlim_t bytes : {0, 1000, 140'000, 600'000}) {
    std::string message;
    try {
      const FileSizeLimit limit(bytes);
      Hdf5Writer writer(folder / "f.h5");
      writer.write("first", large);
      writer.write("second", large);
      writer.commit();
    } catch (const Error& error) {
      message = error.what();
    }
    CHECK(message.starts_with("cannot write " + (folder / "f.h5").string()));
    CHECK(open_files() == open_before);
    CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
    CHECK(holds_samples(folder / "f.h5"));
  }
}

TEST_CASE("an HDF5 file that refers to other files or needs a plugin is refused") {
  const ScratchFolder folder;
  const hsize_t size = 4;
  const auto open = [&](const std::function<void(hid_t, hid_t)>& prepare) {
    return Hdf5Reader(foreign_file(folder / "f.h5", H5T_NATIVE_FLOAT, nullptr, prepare));
  };
  CHECK_REFUSED(open([](hid_t file, hid_t) {
                  H5Lcreate_external("other.h5", "x", file, "y", H5P_DEFAULT, H5P_DEFAULT);
                }),
                "external link");
  CHECK_REFUSED(open([](hid_t file, hid_t) { H5Lcreate_soft("x", file, "y", H5P_DEFAULT, H5P_DEFAULT); }),
                "soft link");
  CHECK_REFUSED(open([](hid_t, hid_t creation) { H5Pset_external(creation, "other.bin", 0, 16); }),
                "external storage");
  CHECK_REFUSED(open([&](hid_t, hid_t creation) {
                  const hid_t space = H5Screate_simple(1, &size, nullptr);
                  H5Pset_virtual(creation, space, "other.h5", "x", space);
                  H5Sclose(space);
                }),
                "virtual dataset");
  CHECK_REFUSED(open([&](hid_t, hid_t creation) {
                  H5Pset_chunk(creation, 1, &size);
                  H5Pset_filter(creation, 300, H5Z_FLAG_OPTIONAL, 0, nullptr);
                }),
                "filter 300");
}

TEST_CASE("other programs' compressed 64-bit integers are read, if they fit") {
  const ScratchFolder folder;
  const auto read = [&](std::int64_t last) {
    const hsize_t size = 4;
    const std::int64_t values[] = {1, 2, 3, last};
    return Hdf5Reader(foreign_file(folder / "f.h5", H5T_NATIVE_INT64, values,
                                   [&](hid_t, hid_t creation) {
                                     H5Pset_chunk(creation, 1, &size);
                                     H5Pset_deflate(creation, 4);
                                   }))
        .read("x");
  };
  CHECK(same_bits(read(4), tensor({4}, {1, 2, 3, 4}, DType::i32)));
  CHECK_REFUSED(read(std::int64_t{1} << 40), "does not fit in 32 bits");
}

TEST_CASE("safetensors keeps tensors, and reads into any view") {
  const ScratchFolder folder;
  std::vector<NamedTensor> tensors = samples();
  tensors.push_back({"large", randn({500, 301})});
  write_safetensors(folder / "model.safetensors", tensors);
  const SafetensorsReader reader(folder.path());
  CHECK(reader.names().size() == tensors.size());
  for (const NamedTensor& sample : tensors) CHECK(same_bits(reader.read(sample.name), sample.tensor));

  const Tensor parameter = zeros({301, 600}).set_requires_grad();
  reader.read_into("large", transpose(slice(parameter, 1, 100, 600)));
  CHECK(same_bits(slice(parameter, 1, 100, 600), transpose(tensors.back().tensor)));
  CHECK(same_bits(slice(parameter, 1, 0, 100), zeros({301, 100})));
  const Tensor flipped = zeros({301, 500});
  reader.read_into("large", transpose(flipped));
  CHECK(same_bits(flipped, transpose(tensors.back().tensor)));
  const Tensor wide = zeros({}, DType::f64);
  reader.read_into("scalar", wide);
  CHECK(wide.item() == 2.5);
  CHECK_REFUSED(reader.read_into("large", parameter), "is F32 [500, 301], but f32 [301, 600] was expected");
  CHECK_REFUSED(reader.read("absent"), "model.safetensors: the tensor \"absent\" is missing");
}

TEST_CASE("F16 and BF16 are read exactly, from shards and at odd offsets") {
  const ScratchFolder folder;
  put(folder / "one",
      safetensors("{" + entry("mask", "BOOL", "[1]", 0, 1) + "," + entry("half", "F16", "[6]", 1, 13) + "}",
                  "x" + raw<std::uint16_t>({0x3C00, 0xC500, 0x0001, 0x8000, 0x7BFF, 0xFC00})));
  put(folder / "two",
      safetensors("{" + entry("brain", "BF16", "[2]", 0, 4) + "}", raw<std::uint16_t>({0x3F80, 0xC049})));
  const fs::path index = folder / "model.safetensors.index.json";
  put(index, R"({"weight_map": {"mask": "one", "half": "one", "brain": "two"}})");
  const SafetensorsReader reader(folder.path());
  CHECK(same_bits(reader.read("half"), tensor({6}, {1, -5, 0x1p-24, -0.0, 65504, -HUGE_VAL})));
  CHECK(same_bits(reader.read("brain"), tensor({2}, {1, -3.140625})));
  CHECK_REFUSED(reader.read("mask"), "dtype \"BOOL\"");

  CHECK_REFUSED(SafetensorsReader(put(index, R"({"weight_map": {"half": "two"}})")),
                "missing from its shard \"two\"");
  CHECK_REFUSED(SafetensorsReader(put(index, R"({"weight_map": {"half": "three"}})")), "three: no such file");
  CHECK_REFUSED(SafetensorsReader(put(index, R"({"weight_map": {"half": "../one"}})")), "beside the index");
}

TEST_CASE("a safetensors header is checked against its file") {
  const ScratchFolder folder;
  const auto open = [&](const std::string& bytes) {
    return SafetensorsReader(put(folder / "m.safetensors", bytes));
  };
  const auto with = [&](const std::string& entries, std::size_t bytes) {
    return open(safetensors("{" + entries + "}", std::string(bytes, 'x')));
  };
  const std::string first = entry("a", "F32", "[2]", 0, 8);
  CHECK_REFUSED(with(first, 7), "truncated");
  CHECK_REFUSED(with(first, 9), "1 bytes after its last tensor");
  CHECK_REFUSED(with(first + "," + entry("b", "F32", "[1]", 4, 8), 8), "overlaps");
  CHECK_REFUSED(with(entry("a", "F32", "[1]", 4, 8), 8), "gap");
  CHECK_REFUSED(with(first + "," + first, 8), "twice");
  CHECK_REFUSED(with(entry("a", "F32", "[1000000000]", 0, 8), 8), "needs 4000000000");
  CHECK_REFUSED(with(entry("a", "F32", "[4294967296,4294967296]", 0, 0), 0), "too large");
  CHECK_REFUSED(with(entry("a", "F32", "[-2]", 0, 8), 8), "lacks a valid");
  CHECK_REFUSED(open(raw<std::uint64_t>({~std::uint64_t{0}}) + "{}"), "header claims");
  CHECK_REFUSED(open("version https://git-lfs.github.com/spec/v1\n"), "m.safetensors is a Git LFS pointer");
  CHECK_REFUSED(open("PK\x03\x04 archive/data.pkl"), "pickle");
  CHECK_REFUSED(open(""), "truncated");
}
