#include <headlight/data/detail/reading_notes.h>

#include <headlight/data/detail/io.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr Index most_named_files = 5;
constexpr std::size_t most_remarks = 12;

}  // namespace

std::string ReadingNotes::Group::names() const {
  return files <= most_named_files ? first_names
                                   : fmt::format("{} and {} more", first_names, files - most_named_files);
}

ReadingNotes::Group& ReadingNotes::add(std::vector<Group>& groups, const std::filesystem::path& file,
                                       const std::string& remark) const {
  auto group =
      std::find_if(groups.begin(), groups.end(), [&](const Group& each) { return each.remark == remark; });
  if (group == groups.end()) {
    if (groups.size() <= most_remarks)
      groups.push_back({groups.size() < most_remarks ? remark : "various others"});
    group = groups.end() - 1;
  }
  if (++group->files <= most_named_files) {
    group->first_names += group->files > 1 ? ", " : "";
    group->first_names += shown(file == data_ ? file : file.lexically_relative(data_));
  }
  return *group;
}

void ReadingNotes::read(const std::filesystem::path& file, const std::string& how, Index tokens) {
  add(read_, file, how).tokens += tokens;
}

void ReadingNotes::pass_over(const std::filesystem::path& file, const std::string& why) {
  add(passed_over_, file, why);
}

void ReadingNotes::warn(const std::filesystem::path& file, const std::string& what) {
  add(warned_, file, what);
}

std::vector<std::string> ReadingNotes::notes() const {
  std::vector<std::string> lines;
  lines.reserve(read_.size() + passed_over_.size());
  for (const Group& group : read_)
    lines.push_back(fmt::format("read {} as {}: {} tokens", group.names(), group.remark, group.tokens));
  for (const Group& group : passed_over_)
    lines.push_back(fmt::format("passed over {}: {}", group.names(), group.remark));
  return lines;
}

std::vector<std::string> ReadingNotes::warnings() const {
  std::vector<std::string> lines;
  lines.reserve(warned_.size());
  for (const Group& group : warned_) lines.push_back(fmt::format("{}: {}", group.names(), group.remark));
  return lines;
}

}  // namespace headlight::detail
