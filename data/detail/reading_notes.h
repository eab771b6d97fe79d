#pragma once

#include <headlight/data/task.h>

namespace headlight::detail {

// What happened to each file of the data, in a few lines however many files there are.
class ReadingNotes {
 public:
  explicit ReadingNotes(std::filesystem::path data) : data_(std::move(data)) {}

  void read(const std::filesystem::path& file, const std::string& how, Index tokens);
  void pass_over(const std::filesystem::path& file, const std::string& why);
  void warn(const std::filesystem::path& file, const std::string& what);

  std::vector<std::string> notes() const;
  std::vector<std::string> warnings() const;

 private:
  // The files of which the same is said.
  struct Group {
    std::string remark;
    std::string first_names;
    Index files = 0;
    Index tokens = 0;

    std::string names() const;
  };

  Group& add(std::vector<Group>& groups, const std::filesystem::path& file, const std::string& remark) const;

  std::filesystem::path data_;
  std::vector<Group> read_;
  std::vector<Group> passed_over_;
  std::vector<Group> warned_;
};

}  // namespace headlight::detail
