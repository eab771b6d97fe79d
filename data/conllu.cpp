// The CoNLL-U format of Universal Dependencies: a word to a line, and a blank line after each sentence.
#include <headlight/data/syntax.h>

#include <headlight/autograd/error.h>
#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/utf8.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace headlight {
namespace {

constexpr std::uint64_t max_conllu_bytes = std::uint64_t{256} << 20;
constexpr Index max_sentence_words = 10'000;

enum Column { id = 0, form = 1, head = 6, relation = 7, misc = 9, column_count = 10 };
using Row = std::array<std::string_view, column_count>;

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

class Parser {
 public:
  explicit Parser(const std::string& source) : source_(source) {}

  std::vector<Sentence> parse(std::string_view text) && {
    while (!text.empty()) {
      ++line_;
      std::string_view line = trim(detail::take_line(text));
      if (line.starts_with(detail::byte_order_mark)) line.remove_prefix(3);  // where files were joined
      if (line.empty()) {
        end_sentence();
      } else if (line[0] != '#') {
        read_row(split(line));
      }
    }
    end_sentence();
    if (sentences_.empty()) throw InputError(source_ + " has no sentences");
    return std::move(sentences_);
  }

 private:
  [[noreturn]] void fail(Index line, std::string_view cause) const {
    throw InputError(fmt::format("{} line {}: {}", source_, line, cause));
  }

  Row split(std::string_view line) const {
    if (const auto found = 1 + std::count(line.begin(), line.end(), '\t'); found != column_count) {
      fail(line_, fmt::format("CoNLL-U has 10 columns with tabs between them, but this line has {}: {}. To "
                              "train on another format as plain text, name it .txt",
                              found, excerpt(line)));
    }
    if (!is_utf8(line)) fail(line_, "the text is not valid UTF-8");
    Row row;
    for (std::string_view& field : row) {
      const std::size_t size = std::min(line.find('\t'), line.size());
      field = trim(line.substr(0, size));
      line.remove_prefix(std::min(size + 1, line.size()));
    }
    for (const Column column : {id, form, head, relation}) {
      if (row[column].empty())
        fail(line_, fmt::format("column {} is empty; a missing value is written _", column + 1));
    }
    return row;
  }

  Index number(std::string_view text, std::string_view column) const {
    std::uint32_t value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ec != std::errc() || result.ptr != text.data() + text.size()) {
      fail(line_, fmt::format("the {} has {} where a word's number belongs", column, excerpt(text)));
    }
    return value;
  }

  void read_row(const Row& row) {
    const std::size_t mark = row[id].find_first_of("-.");
    const Index first = number(row[id].substr(0, mark), "ID");
    const Index last = mark == std::string_view::npos ? first : number(row[id].substr(mark + 1), "ID");
    if (mark != std::string_view::npos && row[id][mark] == '.') return;  // an empty node is not in the text

    const Index expected = std::ssize(sentence_.words) + 1;
    if (first != expected) {
      fail(line_, fmt::format("the ID is {}, but word {} comes next{}", excerpt(row[id]), expected,
                              first == 1 ? "; a blank line must end each sentence" : ""));
    }
    if (first > max_sentence_words)
      fail(line_, fmt::format("a sentence has more words than the limit of {}", max_sentence_words));
    const bool inside_token = first <= token_last_word_;
    if (mark != std::string_view::npos && (inside_token || last < first)) {
      fail(line_, fmt::format("the range {} runs backwards or overlaps another", excerpt(row[id])));
    }
    if (!inside_token) start_token(row, last);
    if (mark == std::string_view::npos) add_word(row);
  }

  // A token is what the text shows: one word, or several as in "don't".
  void start_token(const Row& row, Index last_word) {
    if (space_before_next_) sentence_.text += ' ';
    unclaimed_ = std::ssize(sentence_.text);
    sentence_.text += row[form];
    space_before_next_ = ("|" + std::string(row[misc]) + "|").find("|SpaceAfter=No|") == std::string::npos;
    token_last_word_ = last_word;
    token_line_ = line_;
  }

  // A word takes its own spelling from its token. Where that differs, as "de el" does from "del", it shares
  // the rest of the token with the words after it.
  void add_word(const Row& row) {
    const Index word = std::ssize(sentence_.words);
    const std::string_view rest = std::string_view(sentence_.text).substr(unclaimed_);
    const bool spelled =
        word + 1 < token_last_word_ && rest.size() > row[form].size() && rest.starts_with(row[form]);
    sentence_.words.push_back({unclaimed_, unclaimed_ + std::ssize(spelled ? row[form] : rest)});
    if (spelled) unclaimed_ += std::ssize(row[form]);

    if (row[head] == "_") return;
    const Index governor = number(row[head], "HEAD") - 1;
    if (governor == word) fail(line_, "the word is its own HEAD");
    if (governor < 0) return;
    sentence_.dependencies.push_back({governor, word, std::string(row[relation])});
    dependency_lines_.push_back(line_);
  }

  void end_sentence() {
    const Index words = std::ssize(sentence_.words);
    if (token_last_word_ > words)
      fail(token_line_, fmt::format("the range runs past the sentence's {} words", words));
    for (std::size_t i = 0; i < dependency_lines_.size(); ++i) {
      if (const Index governor = sentence_.dependencies[i].head; governor >= words) {
        fail(dependency_lines_[i],
             fmt::format("the HEAD is {}, but the sentence has {} words", governor + 1, words));
      }
    }
    if (words > 0) sentences_.push_back(std::move(sentence_));
    sentence_ = {};
    dependency_lines_.clear();
    token_last_word_ = 0;
    space_before_next_ = false;
  }

  const std::string& source_;
  Index line_ = 0;
  std::vector<Sentence> sentences_;

  Sentence sentence_;
  std::vector<Index> dependency_lines_;
  Index token_last_word_ = 0;  // counted from 1, as IDs are
  Index token_line_ = 0;
  Index unclaimed_ = 0;  // where the token's next word starts in the text
  bool space_before_next_ = false;
};

}  // namespace

std::vector<Sentence> parse_conllu(std::string_view text, const std::string& source) {
  return Parser(source).parse(text);
}

std::vector<Sentence> read_conllu(const std::filesystem::path& path, const std::string& encoding) {
  return parse_conllu(read_text_file(path, max_conllu_bytes, encoding), detail::shown(path));
}

bool is_conllu_name(const std::filesystem::path& path) {
  const std::string name = detail::unpacked_name(path);
  return name.ends_with(".conllu") || name.ends_with(".conll") || name.ends_with(".conllu.txt");
}

}  // namespace headlight
