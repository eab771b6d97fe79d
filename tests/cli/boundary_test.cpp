// The line between the library and the command, checked in their sources.
#include <doctest/doctest.h>

#include <cctype>
#include <set>

#include "process.h"

namespace headlight::testing {
namespace {

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// A C++ source without its comments.
struct SourceWords {
  explicit SourceWords(std::string_view text) {
    bool follows_string = false;
    const auto take_until = [&](std::string_view end) {
      const std::string_view taken = text.substr(0, text.find(end));
      text.remove_prefix(std::min(text.size(), taken.size() + end.size()));
      return std::string(taken);
    };
    const auto add_string = [&](const std::string& part) {
      (follows_string ? strings.back() : strings.emplace_back()) += part;
      follows_string = true;
    };
    while (!text.empty()) {
      std::size_t size = 1;
      if (text.starts_with("//") || text.starts_with("/*")) {
        take_until(text[1] == '/' ? "\n" : "*/");
        continue;
      }
      if (text.starts_with("R\"")) {
        add_string(take_until(")" + take_until("(").substr(2) + "\""));
        continue;
      }
      if (text[0] == '"' || text[0] == '\'') {
        while (size < text.size() && text[size] != text[0]) size += text[size] == '\\' ? 2 : 1;
        add_string(std::string(text.substr(1, size++ - 1)));
      } else if (is_name_letter(text[0])) {
        const bool is_number = text[0] <= '9';
        while (size < text.size() && (is_name_letter(text[size]) || (is_number && text[size] == '\'')))
          ++size;
        names.emplace(text.substr(0, size));
        if (text.starts_with("fmt::print")) names.emplace("fmt::print");
        follows_string = false;
      } else if (text[0] != ' ' && text[0] != '\n') {
        follows_string = false;
      }
      text.remove_prefix(std::min(size, text.size()));
    }
  }

  std::set<std::string> names;
  std::vector<std::string> strings;  // those that the compiler joins are one
};

bool speaks_as_the_command(const std::string& text) {
  for (const std::string& name : words("train inspect eval report generate export sweep describe bench")) {
    if (contains(text, "headlight " + name)) return true;
  }
  for (std::size_t at = 0; (at = text.find("--", at)) != std::string::npos; ++at) {
    const bool starts_word = at == 0 || !is_name_letter(text[at - 1]);
    const bool is_of_hf_download = text.substr(at).starts_with("--revision");
    const char next = text[at + 2];
    if (starts_word && ((next >= 'a' && next <= 'z') || next == '{') && !is_of_hf_download) return true;
  }
  return false;
}

void for_each_source(const std::string& folders,
                     const std::function<void(const std::string& path, const SourceWords& source)>& visit) {
  const fs::path root = fs::path(HEADLIGHT_TESTS_DIR).parent_path();
  for (const std::string& folder : words(folders)) {
    int count = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      const fs::path& file = entry.path();
      if (file.extension() != ".h" && file.extension() != ".cpp") continue;
      visit(file.lexically_relative(root), SourceWords(read_file(file)));
      ++count;
    }
    CHECK(count > 0);
  }
}

TEST_CASE("the scan of a source finds what it is meant to") {
  const SourceWords source(
      "#include <a/detail/b.h>\nf(10'000, '\"', \"use `headlight \"\n  \"eval`\");  // std::cerr, \"--no\"\n"
      "g(R\"x(a)\" --lr)x\", \"\\\"\", /* stdout */ --i); fmt::print(x);");
  CHECK(source.strings == Arguments{"\"", "use `headlight eval`", "a)\" --lr", "\\\""});
  for (const char* name : {"detail", "fmt::print"}) CHECK(source.names.contains(name));
  for (const char* name : {"cerr", "stdout"}) CHECK_FALSE(source.names.contains(name));
  for (const char* text : {"use `headlight eval`", "--out", "give --d-model 8", "(--{})"})
    CHECK(speaks_as_the_command(text));
  for (const char* text : {"models--a--b", "<!-- -->", "--", ".headlight"})
    CHECK_FALSE(speaks_as_the_command(text));
}

TEST_CASE("the command uses only what is public") {
  for_each_source("cli", [](const std::string& path, const SourceWords& source) {
    for (const std::string name : {"detail", "kernels"}) {
      CHECK_MESSAGE(!source.names.contains(name), path, " uses ", name);
      for (const std::string& text : source.strings)
        CHECK_MESSAGE(!contains(text, name + "/"), path, " includes ", text);
    }
  });
}

TEST_CASE("the Python bindings include only what is public") {
  for_each_source("python", [](const std::string& path, const SourceWords& source) {
    CHECK_MESSAGE(!source.names.contains("kernels"), path);
    // nanobind's casters must be in its own namespace of that name.
    CHECK_MESSAGE((!source.names.contains("detail") || source.names.contains("type_caster")), path);
  });
}

TEST_CASE(
    "the library names no flag or subcommand, prints only through the terminal, and leaves signals alone") {
  struct Rule {
    std::string names;
    std::string allowed_in;
  };
  const std::vector<Rule> rules = {
      {"cout cerr clog stdout stderr printf vprintf dprintf puts putchar perror fmt::print",
       "autograd/host.cpp report/terminal.cpp"},
      {"STDOUT_FILENO STDERR_FILENO", "data/detail/descriptors.h"},
      {"sigaction SIG_IGN SIGINT SIGTERM", "train/signals.h train/signals.cpp train/program.cpp"}};
  for_each_source("autograd nn optim data models inspect report train",
                  [&](const std::string& path, const SourceWords& source) {
                    for (const std::string& text : source.strings) {
                      if (path != "autograd/host.cpp" && speaks_as_the_command(text))
                        FAIL_CHECK(path, " needs spelled() in: ", text);
                    }
                    for (const Rule& rule : rules) {
                      for (const std::string& name : words(rule.names)) {
                        if (source.names.contains(name) && !contains(rule.allowed_in, path))
                          FAIL_CHECK(path, " uses ", name);
                      }
                    }
                  });
}

}  // namespace
}  // namespace headlight::testing
