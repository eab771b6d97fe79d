// An event file is a list of TFRecords, each holding one Event protocol buffer. Scalars need so few of its
// fields that they are encoded here.
#include <headlight/train/tensorboard.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/descriptors.h>
#include <headlight/models/detail/run_folder.h>

#include <fmt/format.h>

#include <bit>
#include <chrono>

namespace headlight {
namespace {

namespace fs = std::filesystem;

// Field numbers, from TensorBoard's event.proto and summary.proto.
constexpr int event_wall_time = 1, event_step = 2, event_file_version = 3, event_summary = 5;
constexpr int summary_value = 1, value_tag = 1, value_simple_value = 2;

enum class Wire { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

std::string little_endian(std::uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string key(int field, Wire wire) { return varint(field << 3 | static_cast<int>(wire)); }

std::string bytes_field(int field, std::string_view bytes) {
  return key(field, Wire::bytes) + varint(bytes.size()) + std::string(bytes);
}

// CRC-32C, masked as TFRecords mask it.
std::string checksum(std::string_view bytes) {
  std::uint32_t crc = 0xffffffff;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82f63b78);
  }
  return little_endian(std::rotr(~crc, 15) + 0xa282ead8, 4);
}

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

TensorBoardWriter::TensorBoardWriter(const fs::path& folder)
    : path_(folder /
            fmt::format("{}{:.6f}{}", detail::event_file_prefix, unix_seconds(), detail::event_file_suffix)) {
  std::error_code error;  // any failure that matters shows when the file is written
  fs::create_directories(folder, error);
  detail::remove_event_files(folder);
  detail::reserve_standard_descriptors();
  file_.open(path_, std::ios::binary);
  add_event(0, bytes_field(event_file_version, "brain.Event:2"));
  flush();
}

void TensorBoardWriter::add_scalar(std::string_view tag, double value, Index step) {
  const std::string scalar = bytes_field(value_tag, tag) + key(value_simple_value, Wire::fixed32) +
                             little_endian(std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4);
  add_event(step, bytes_field(event_summary, bytes_field(summary_value, scalar)));
}

void TensorBoardWriter::flush() {
  file_.flush();
  check();
}

void TensorBoardWriter::add_event(Index step, const std::string& content) {
  const std::string event = key(event_wall_time, Wire::fixed64) +
                            little_endian(std::bit_cast<std::uint64_t>(unix_seconds()), 8) +
                            key(event_step, Wire::varint) + varint(step) + content;
  const std::string length = little_endian(event.size(), 8);
  file_ << length << checksum(length) << event << checksum(event);
  check();
}

void TensorBoardWriter::check() const {
  if (!file_) {
    throw Error(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
  }
}

}  // namespace headlight
