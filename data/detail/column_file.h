// A file whose rows have named columns: a table, or JSON records.
#pragma once

#include <headlight/data/detail/table.h>

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace headlight::detail {

class ColumnFile {
 public:
  // `unit` is "line", or "record" where the records have no lines of their own.
  using Visitor = std::function<void(const nlohmann::json& record, const char* unit, std::size_t at)>;

  ColumnFile(const std::filesystem::path& path, const std::string& encoding);

  bool holds_records() const;

  // A file that is one object without `field`, such as {"version": 1, "data": [...]}, stands for its one list
  // of records.
  void for_each_record(const std::string& field, const Visitor& visit) const;

  CsvTable table(const std::vector<std::string>& columns, const ColumnRefusal& refuse,
                 const std::vector<std::string>& optional_columns = {}) const;

 private:
  std::string source_;
  std::string extension_;
  std::string contents_;
};

}  // namespace headlight::detail
