// A little-endian u64, a JSON header of that length, then the data, which the header's offsets tile.
#include <headlight/data/safetensors.h>

#include <headlight/data/detail/io.h>
#include <headlight/data/detail/json.h>
#include <headlight/data/detail/tensor_bytes.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace headlight {
namespace fs = std::filesystem;
using detail::InputFile;
using detail::json_member;
using nlohmann::json;

namespace {

constexpr detail::JsonLimits header_limits{.bytes = 100'000'000};
constexpr Index block_elements = 1 << 16;  // stays in the cache between reading and converting

struct Entry {
  std::shared_ptr<const InputFile> file;
  std::string type;
  Shape shape;
  std::uint64_t begin = 0;  // within the file
  std::uint64_t end = 0;
};
using Entries = std::map<std::string, Entry>;

// 0 for a type that we don't know.
std::uint64_t element_bytes(std::string_view type) {
  if (type == "F64" || type == "I64" || type == "U64") return 8;
  if (type == "F32" || type == "I32" || type == "U32") return 4;
  if (type == "F16" || type == "BF16" || type == "I16" || type == "U16") return 2;
  return type == "BOOL" || type == "I8" || type == "U8" || type.starts_with("F8_") ? 1 : 0;
}

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

float from_f16(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & 0x7FFFU;
  const float value = magnitude < 0x400    ? static_cast<float>(magnitude) * 0x1p-24F  // subnormal
                      : magnitude < 0x7C00 ? std::bit_cast<float>((magnitude << 13) + ((127 - 15) << 23))
                                           : std::bit_cast<float>(magnitude << 13 | 0x7F800000U);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (bits & 0x8000U) << 16);
}

[[noreturn]] void fail(const std::string& source, const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("{}: the tensor {} {}", source, excerpt(name, 200), cause));
}

bool is_size_list(const json& list) {
  return list.is_array() &&
         std::all_of(list.begin(), list.end(), [](const json& size) { return size.is_number_unsigned(); });
}

Entry parse_entry(const std::shared_ptr<const InputFile>& file, std::uint64_t data_start,
                  const std::string& name, const json& fields) {
  const json& type = json_member(fields, "dtype");
  const json& sizes = json_member(fields, "shape");
  const json& offsets = json_member(fields, "data_offsets");
  if (!type.is_string() || !is_size_list(sizes) || !is_size_list(offsets) || offsets.size() != 2) {
    fail(file->name(), name, "lacks a valid dtype, shape or data_offsets");
  }
  if (sizes.size() > Shape::max_rank)
    fail(file->name(), name, fmt::format("has more axes than the limit of {}", Shape::max_rank));
  const auto begin = offsets[0].get<std::uint64_t>();
  const auto end = offsets[1].get<std::uint64_t>();
  if (begin > end) fail(file->name(), name, "has data_offsets that run backwards");
  if (end > file->size() - data_start) {
    fail(file->name(), name,
         fmt::format(
             "ends at byte {} of the data, but there are {}; the file is truncated, so download it again",
             end, file->size() - data_start));
  }
  Entry entry{file, type.get<std::string>(), {}, data_start + begin, data_start + end};
  double extent = 1;  // as a double, and without the zeros, so that no product of sizes can overflow
  for (const json& size : sizes) {
    extent *= std::max(size.get<double>(), 1.0);
    if (extent > 0x1p48) fail(file->name(), name, "has a shape that is too large for the file");
    entry.shape.push_back(size.get<Index>());
  }
  if (const std::uint64_t width = element_bytes(entry.type);
      width != 0 && width * entry.shape.count() != end - begin) {
    fail(file->name(), name,
         fmt::format("has {} bytes, but {} of the shape {} needs {}", end - begin, printable(entry.type),
                     to_string(entry.shape), width * entry.shape.count()));
  }
  return entry;
}

void check_tiling(const Entries& entries, const InputFile& file, std::uint64_t data_start) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, const std::string*>> places;
  for (const auto& [name, entry] : entries) places.emplace_back(entry.begin, entry.end, &name);
  std::sort(places.begin(), places.end());
  std::uint64_t covered = data_start;
  for (const auto& [begin, end, name] : places) {
    if (begin != covered)
      fail(file.name(), *name, begin < covered ? "overlaps another" : "has a gap before it");
    covered = end;
  }
  if (covered != file.size()) {
    throw InputError(
        fmt::format("{} has {} bytes after its last tensor", file.name(), file.size() - covered));
  }
}

Entries read_header(const fs::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  const std::string start = file->read_up_to(0, 64);
  detail::refuse_lfs_pointer(start, file->name());
  if (start.size() < 9)
    throw InputError(fmt::format("{} is truncated: it has only {} bytes", file->name(), start.size()));
  if (start[8] != '{') {
    const bool pickle = start.starts_with("PK\x03\x04") || start.starts_with("\x80\x02");
    throw InputError(file->name() +
                     (pickle ? " is a PyTorch pickle, which is not read; convert it to safetensors"
                             : " is not a safetensors file: it has no JSON header"));
  }
  const auto length = detail::load_unaligned<std::uint64_t>(start.data());
  if (length > header_limits.bytes || length > file->size() - 8) {
    throw InputError(fmt::format(
        "{} is truncated or damaged: its header claims {} bytes, the file has {} and the limit is {}",
        file->name(), length, file->size(), header_limits.bytes));
  }
  const json header =
      detail::parse_json(file->read_up_to(8, length), "the header of " + file->name(), header_limits);
  Entries entries;
  for (const auto& [name, fields] : header.get_ref<const json::object_t&>()) {
    if (name != "__metadata__") entries.emplace(name, parse_entry(file, 8 + length, name, fields));
  }
  check_tiling(entries, *file, 8 + length);
  return entries;
}

Entries read_shards(const fs::path& index_path) {
  const std::string source = detail::shown(index_path);
  const json index = detail::read_json_file(index_path);
  const json& weight_map = json_member(index, "weight_map");
  if (!weight_map.is_object())
    throw InputError(source + " has no \"weight_map\", so it is not an index of shards");
  std::map<std::string, Entries> shards;
  Entries entries;
  for (const auto& [name, place] : weight_map.get_ref<const json::object_t&>()) {
    const std::string shard = place.is_string() ? place.get<std::string>() : "";
    if (shard.empty() || shard.find('/') != std::string::npos)
      fail(source, name, "must be in a file beside the index");
    if (!shards.contains(shard)) shards[shard] = read_header(index_path.parent_path() / shard);
    auto entry = shards[shard].extract(name);
    if (entry.empty()) fail(source, name, fmt::format("is missing from its shard {}", excerpt(shard)));
    entries.insert(std::move(entry));
  }
  return entries;
}

DType loaded_dtype(const std::string& name, const Entry& entry) {
  if (entry.type == "F32" || entry.type == "F16" || entry.type == "BF16") return DType::f32;
  if (entry.type == "F64") return DType::f64;
  if (entry.type == "I32") return DType::i32;
  fail(entry.file->name(), name,
       fmt::format("has the dtype {}, which is not supported; save it as F32, F16 or BF16",
                   excerpt(entry.type)));
}

void read_contiguous(const Entry& entry, std::uint64_t offset, Tensor& destination) {
  if (element_bytes(entry.type) != 2) {
    const std::span<std::byte> bytes = detail::mutable_bytes_of(destination);
    return entry.file->read(offset, bytes.data(), bytes.size());
  }
  std::vector<std::uint16_t> block;
  for (std::span<float> rest = destination.mutable_values(); !rest.empty();
       rest = rest.subspan(block.size())) {
    block.resize(std::min<std::size_t>(rest.size(), block_elements));
    entry.file->read(offset, block.data(), 2 * block.size());
    offset += 2 * block.size();
    if (entry.type == "F16") {
      std::transform(block.begin(), block.end(), rest.begin(), from_f16);
    } else {
      std::transform(block.begin(), block.end(), rest.begin(), from_bf16);
    }
  }
}

// GPT-2 stores its matrices as [in, out]. Going through a small tile keeps both sides of the copy in the
// cache.
void read_transposed(const Entry& entry, Tensor destination) {
  constexpr Index band = 64;
  constexpr Index strip = 16;
  const Index rows = entry.shape[0];
  const Index columns = entry.shape[1];
  float* const out = destination.mutable_values().data();  // [columns, rows]
  for (Index row = 0; row < rows; row += band) {
    const Index height = std::min(band, rows - row);
    Tensor block = empty({height, columns});
    read_contiguous(entry, entry.begin + row * columns * element_bytes(entry.type), block);
    const float* const in = block.values().data();
    for (Index column = 0; column < columns; column += strip) {
      const Index width = std::min(strip, columns - column);
      float tile[strip][band];
      for (Index i = 0; i < height; ++i) {
        for (Index j = 0; j < width; ++j) tile[j][i] = in[i * columns + column + j];
      }
      for (Index j = 0; j < width; ++j) std::copy_n(tile[j], height, out + (column + j) * rows + row);
    }
  }
}

}  // namespace

struct SafetensorsReader::State {
  const Entry& entry(const std::string& name) const {
    const auto found = entries.find(name);
    if (found == entries.end()) fail(source, name, "is missing");
    return found->second;
  }

  std::string source;
  Entries entries;
};

SafetensorsReader::SafetensorsReader(const fs::path& path) {
  std::error_code ignored;
  fs::path file = path;
  if (fs::is_directory(path, ignored)) {
    file = path / "model.safetensors";
    if (const fs::path index = path / "model.safetensors.index.json";
        !fs::exists(file, ignored) && fs::exists(index, ignored)) {
      file = index;
    }
  }
  state_ = std::make_shared<State>(
      State{detail::shown(file), file.extension() == ".json" ? read_shards(file) : read_header(file)});
}

std::vector<std::string> SafetensorsReader::names() const {
  std::vector<std::string> names;
  names.reserve(state_->entries.size());
  for (const auto& entry : state_->entries) names.push_back(entry.first);
  return names;
}

bool SafetensorsReader::contains(const std::string& name) const { return state_->entries.contains(name); }
Shape SafetensorsReader::shape(const std::string& name) const { return state_->entry(name).shape; }

Tensor SafetensorsReader::read(const std::string& name) const {
  Tensor values = empty(shape(name), loaded_dtype(name, state_->entry(name)));
  read_into(name, values);
  return values;
}

void SafetensorsReader::read_into(const std::string& name, Tensor destination) const {
  const Entry& entry = state_->entry(name);
  const DType dtype = loaded_dtype(name, entry);
  if (destination.shape() != entry.shape || (dtype == DType::i32) != (destination.dtype() == DType::i32)) {
    fail(entry.file->name(), name,
         fmt::format("is {} {}, but {} {} was expected", entry.type, to_string(entry.shape),
                     to_string(destination.dtype()), to_string(destination.shape())));
  }
  if (destination.count() == 0) return;
  if (destination.is_contiguous() && destination.dtype() == dtype)
    return read_contiguous(entry, entry.begin, destination);

  const Tensor whole = destination.rank() == 0 ? unsqueeze(detach(destination), 0) : detach(destination);
  if (whole.rank() == 2 && dtype == DType::f32 && whole.dtype() == dtype &&
      transpose(whole).is_contiguous()) {
    return read_transposed(entry, transpose(whole));
  }
  const Index row_elements = whole.count() / whole.size(0);
  const Index step = std::max<Index>(block_elements / row_elements, 1);
  for (Index row = 0; row < whole.size(0); row += step) {
    Tensor rows = slice(whole, 0, row, std::min(row + step, whole.size(0)));
    Tensor block = empty(rows.shape(), dtype);
    read_contiguous(entry, entry.begin + row * row_elements * element_bytes(entry.type), block);
    rows.assign(rows.dtype() == dtype ? block : cast(block, rows.dtype()));
  }
}

void write_safetensors(const fs::path& path, const std::vector<NamedTensor>& tensors) {
  json header = {{"__metadata__", {{"format", "pt"}}}};
  std::uint64_t offset = 0;
  for (const auto& [name, values] : tensors) {
    if (header.contains(name) || !is_utf8(name))
      fail(detail::shown(path), name, "needs a name of its own, in UTF-8");
    const char* type = values.dtype() == DType::f32 ? "F32" : values.dtype() == DType::f64 ? "F64" : "I32";
    const std::uint64_t end = offset + values.count() * element_bytes(type);
    header[name] = {{"dtype", type},
                    {"shape", std::vector<Index>(values.shape().begin(), values.shape().end())},
                    {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');  // aligns the data
  const std::uint64_t length = text.size();

  AtomicFile file(path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(text);
  for (const NamedTensor& named : tensors) {
    const Tensor values = detail::packed(named.tensor);
    const std::span<const std::byte> bytes = detail::bytes_of(values);
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  file.commit();
}

}  // namespace headlight
