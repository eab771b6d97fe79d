// Cutting an example's input or answer into words, and numbering those.
#pragma once

#include <headlight/data/example_layout.h>

namespace headlight::detail {

using Words = std::vector<std::string_view>;

std::optional<double> number_value(std::string_view word);
std::optional<Token> id_value(std::string_view word);  // of plain digits, as std::to_string writes them

std::string_view without_white_space(std::string_view text);  // around it

// A cell that can be read as a flat list.
struct ListCell {
  Words items;
  char bracket = 0;              // the opening one, if any
  char separator = 0;            // a comma, a semicolon or a bar, if any
  bool has_bare_spaces = false;  // between two items, with no separator
  bool has_quotes = false;
  bool mixes_separators = false;  // as in 1,2|3, where dropping them would lose something
};
std::optional<ListCell> parse_list_cell(std::string_view cell);

// Into words, a list's items or characters. It is an InputError if a list is wanted and the cell is none.
Words split_cell(std::string_view cell, ExampleLayout::Split split);
std::vector<Token> encode_cell(std::string_view cell, ExampleLayout::Split split,
                               const std::optional<Tokenizer>& tokenizer);

// What the cells of a column look like, for one decision about all of them.
class ColumnSurvey {
 public:
  void add(std::string_view cell);

  bool is_list() const;
  bool is_id_list() const { return others_ == 0 && all_brackets_ && all_ids_; }
  bool is_words() const;
  Index cells() const { return cells_; }
  Index spaced() const { return spaced_; }  // cells with white space inside
  Index padded() const { return padded_; }  // and around them

 private:
  Index cells_ = 0;
  Index spaced_ = 0;
  Index padded_ = 0;
  Index separated_ = 0;
  Index others_ = 0;  // cells that are no list. What follows is of the lists alone
  bool all_brackets_ = true;
  bool all_numbers_ = true;
  bool all_ids_ = true;
  bool all_plain_ = true;  // no item has punctuation, and only separators part them
  bool any_brackets_ = false;
  bool any_quotes_ = false;
};

// Other words in the order of their bytes, then numbers by value.
void sort_words(std::vector<std::string>& words);

}  // namespace headlight::detail
