// The parts of a page's HTML that the C++ fills in.
#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include <string>

namespace headlight::testing {

struct Page {
  std::string html;

  std::string between(const std::string& open, const std::string& close) const {
    const auto found = html.find(open);
    REQUIRE(found != std::string::npos);
    const auto first = found + open.size();
    return html.substr(first, html.find(close, first) - first);
  }
  std::string headline() const { return between("<h1>", "</h1>"); }
  std::string summary() const { return between("class=\"summary\">", "</p>"); }
  nlohmann::json data() const { return nlohmann::json::parse(between("application/json\">", "</script>")); }
};

}  // namespace headlight::testing
