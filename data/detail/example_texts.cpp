// From the text of inputs and answers to rows: how each column is split, and which tokens frame it.
#include <headlight/autograd/host.h>
#include <headlight/data/detail/example_cells.h>
#include <headlight/data/detail/example_rows.h>
#include <headlight/data/detail/example_vocabulary.h>
#include <headlight/data/detail/example_words.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace headlight::detail {
namespace {

using Split = ExampleLayout::Split;

// One column of every file.
struct ExampleColumn {
  ColumnSurvey survey;
  bool has_json_lists = false;
  Split split = Split::words;
  std::vector<Token> tokens;
  std::vector<std::size_t> starts = {0};

  std::size_t size() const { return starts.size() - 1; }
  std::span<const Token> operator[](std::size_t i) const {
    return std::span(tokens).subspan(starts[i], starts[i + 1] - starts[i]);
  }
};

std::string split_in_words(const ExampleColumn& column, bool keeps_ids) {
  const ColumnSurvey& survey = column.survey;
  const bool is_mixed = survey.spaced() > 0 && survey.spaced() < survey.cells();
  const std::string share =
      is_mixed ? fmt::format(" ({} of {} have a space)", survey.spaced(), survey.cells()) : "";
  switch (column.split) {
    case Split::words:
      return survey.spaced() == 0 && !survey.is_list() ? "is one word"
                                                       : "is split into words at spaces" + share;
    case Split::characters:
      return fmt::format("is split into characters{}{}", share,
                         survey.padded() > 0 ? ", without the spaces around it" : "");
    case Split::tokenizer:
      return "is encoded by the tokenizer";
    default:
      return column.split == Split::ids || keeps_ids ? "is a list of token ids"
                                                     : "is a list, with a token for each item";
  }
}

class ExampleTexts {
 public:
  ExampleTexts(const std::vector<std::filesystem::path>& paths, const ExampleOptions& options)
      : options_(options), result_{.tokenizer = options.tokenizer} {
    for (const std::filesystem::path& path : paths) files_.push_back(read_example_cells(path, options));
    if (options.layout) result_.layout = *options.layout;
  }

  ExampleFiles read() && {
    if (options_.answer_from != 0)
      result_.warnings.push_back(spelled("answer_from") + " is not used, because the file is no array");
    warn_of_joined_rows();
    survey();
    choose_splits();
    for (const ExampleCells& file : files_) {
      for (std::size_t i = 0; i < 2; ++i) warn_of_unlike_lists(file, i);
    }
    if (!options_.tokenizer && !options_.layout) make_tokenizer();
    encode();
    if (!options_.layout) choose_start_and_separator();
    if (!options_.layout || options_.validation_share < 1) choose_end();
    make_rows();
    return std::move(result_);
  }

 private:
  template <class Visit>
  void for_each_cell(const char* name, Visit visit) {
    constexpr Index stride = 4096;
    for (const ExampleCells& file : files_) {
      Work work(name, std::ssize(file.rows));
      for (const CsvRow& row : file.rows) {
        try {
          for (std::size_t i = 0; i < 2; ++i) visit(columns_[i], row.cells[i]);
        } catch (const InputError& error) {
          throw error.within(file.place(row) + ": ");
        }
        if ((&row - file.rows.data() + 1) % stride == 0) work.advance(stride);
      }
    }
  }

  // In a table, a quote at the start of a cell runs on to the next quote, whatever lies between.
  void warn_of_joined_rows() {
    for (const ExampleCells& file : files_) {
      if (file.separator == no_separator) continue;
      const auto holds_rows = [&](const std::string& cell) {
        return cell.find('\n') != std::string::npos && cell.find(file.separator) != std::string::npos;
      };
      const auto row = std::ranges::find_if(
          file.rows, [&](auto& each) { return std::ranges::any_of(each.cells, holds_rows); });
      if (row == file.rows.end()) continue;
      result_.warnings.push_back(
          file.place(*row) +
          R"(: a quoted cell holds line ends and separators, and may have swallowed rows; to begin a cell with a quote, write it as in """ hi")");
    }
  }

  void survey() {
    for_each_cell("reading the examples",
                  [](ExampleColumn& column, const std::string& cell) { column.survey.add(cell); });
    for (const ExampleCells& file : files_) {
      for (std::size_t i = 0; i < 2; ++i) columns_[i].has_json_lists |= file.has_json_lists[i];
    }
  }

  Split split_for(const ExampleColumn& column, bool follows_words) const {
    const ColumnSurvey& survey = column.survey;
    if (options_.tokenizer && options_.tokenizer->kind() != Tokenizer::Kind::words)
      return survey.cells() > 0 && survey.is_id_list() ? Split::ids : Split::tokenizer;
    if (column.has_json_lists) return Split::list;
    if (options_.split) return *options_.split;
    if (survey.is_list()) return Split::list;
    return survey.is_words() || follows_words ? Split::words : Split::characters;
  }

  void choose_splits() {
    auto& [inputs, answers] = columns_;
    ExampleLayout& layout = result_.layout;
    if (!options_.layout) {
      layout.input = split_for(inputs, false);
      layout.answer = split_for(answers, layout.input != Split::characters);
      keeps_ids_ = !options_.tokenizer && std::ranges::any_of(columns_, [](const ExampleColumn& column) {
        return column.has_json_lists && column.survey.is_id_list();
      });
    }
    inputs.split = layout.input;
    answers.split = layout.answer;
    result_.notes.push_back(fmt::format("each input {}, and each answer {}",
                                        split_in_words(inputs, keeps_ids_ && inputs.survey.is_id_list()),
                                        split_in_words(answers, keeps_ids_ && answers.survey.is_id_list())));
  }

  // Brackets and separators are no tokens, which loses something if they differ from row to row.
  void warn_of_unlike_lists(const ExampleCells& file, std::size_t column) {
    if (columns_[column].split != Split::list) return;
    const CsvRow* first = nullptr;
    ListCell first_list;
    for (const CsvRow& row : file.rows) {
      const std::optional<ListCell> list = parse_list_cell(row.cells[column]);
      if (!list || list->items.size() < 2) continue;
      if (first == nullptr) {
        first = &row;
        first_list = *list;
      }
      if (list->bracket == first_list.bracket && list->separator == first_list.separator) continue;
      result_.warnings.push_back(
          fmt::format("{}: the list {} has other brackets or separators than {} in {} {}, and the model sees "
                      "only the items; "
                      "if the difference matters, keep it with {}",
                      file.place(row), excerpt(row.cells[column]), excerpt(first->cells[column]), file.unit,
                      first->line, spelled("tokenizer", "characters")));
      return;
    }
  }

  void make_tokenizer() {
    std::unordered_set<std::string_view> words;
    for_each_cell("collecting the words", [&](const ExampleColumn& column, const std::string& cell) {
      for (const std::string_view word : split_cell(cell, column.split)) words.insert(word);
    });
    const bool by_characters =
        columns_[0].split == Split::characters && columns_[1].split == Split::characters;
    own_ = make_vocabulary({words.begin(), words.end()},
                           by_characters ? Tokenizer::Kind::characters : Tokenizer::Kind::words, keeps_ids_);
    result_.tokenizer = own_->tokenizer;
  }

  void encode() {
    for_each_cell("tokenizing", [&](ExampleColumn& column, const std::string& cell) {
      const std::vector<Token> tokens = encode_cell(cell, column.split, result_.tokenizer);
      if (&column == &columns_[1] && (tokens.empty() || without_white_space(cell).empty()))
        throw InputError("the answer is empty; fill it in, or remove the example");
      column.tokens.insert(column.tokens.end(), tokens.begin(), tokens.end());
      column.starts.push_back(column.tokens.size());
    });
  }

  // A model's vocabulary cannot grow, so one of its own tokens must serve: the first that the column lacks.
  std::optional<Token> spare_token(std::initializer_list<std::optional<Token>> candidates,
                                   const ExampleColumn& column) const {
    for (const std::optional<Token> token : candidates) {
      if (token && std::ranges::find(column.tokens, *token) == column.tokens.end()) return token;
    }
    return std::nullopt;
  }

  std::optional<Token> token_for(std::string_view text) const {
    return result_.tokenizer ? result_.tokenizer->find(text) : std::nullopt;
  }

  std::optional<Token> end_of_text() const {
    if (!options_.eos.empty()) return options_.eos.front();
    return result_.tokenizer ? result_.tokenizer->end_of_text() : std::nullopt;
  }

  // One that also occurs earlier, such as a closing bracket, is a part of the input.
  std::optional<Token> common_last_token() const {
    const ExampleColumn& inputs = columns_[0];
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].empty() || inputs[i].back() != inputs[0].back()) return std::nullopt;
    }
    const Token last = inputs[0].back();
    return std::ranges::count(inputs.tokens, last) == std::ssize(inputs) ? std::optional(last) : std::nullopt;
  }

  void choose_start_and_separator() {
    ExampleLayout& layout = result_.layout;
    const ExampleColumn& inputs = columns_[0];
    layout.bos =
        own_ ? own_->bos
             : spare_token({options_.bos, token_for("<bos>"), end_of_text(), token_for("\x02")}, inputs);
    layout.separator = common_last_token();
    if (layout.separator && result_.tokenizer) {
      result_.notes.push_back(fmt::format("every input ends with \"{}\", so no separator is added",
                                          result_.tokenizer->display(*layout.separator)));
      return;
    }
    layout.separator = own_ ? own_->separator
                            : spare_token({token_for("<sep>"), token_for("\n"), token_for("\t"),
                                           token_for("\x1f"), end_of_text(), options_.bos},
                                          inputs);
    if (!layout.separator) {
      throw InputError(
          "the tokenizer has no token to spare for a separator; end every input with one same token, such as "
          "=",
          "tokenizer");
    }
  }

  void choose_end() {
    ExampleLayout& layout = result_.layout;
    const ExampleColumn& answers = columns_[1];
    layout.answer_length = std::ssize(answers[0]);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (answers[i].size() != answers[0].size()) layout.answer_length = 0;
    }
    if (layout.answer_length > 0 || layout.end) return;
    layout.end =
        own_
            ? own_->end
            : spare_token({token_for("<end>"), end_of_text(), token_for("\x03"), token_for("\n"), layout.bos},
                          answers);
    if (!layout.end) {
      throw InputError(
          "the answers differ in length, and the tokenizer has no token to spare for their end; make them "
          "equally long, or use another",
          "tokenizer");
    }
  }

  void make_rows() {
    const ExampleLayout& layout = result_.layout;
    const auto& [inputs, answers] = columns_;
    std::size_t i = 0;
    for (ExampleCells& file : files_) {
      ExampleRows& rows = result_.files.emplace_back(ExampleRows{file.source, file.how, file.unit});
      const std::size_t first = i;
      const std::size_t last = first + file.rows.size();
      const std::size_t most = inputs.starts[last] - inputs.starts[first] + answers.starts[last] -
                               answers.starts[first] + 2 * file.rows.size();
      rows.tokens.reserve(most);
      rows.targets.reserve(most);
      std::vector<std::size_t> empty_inputs;
      for (const CsvRow& row : file.rows) {
        const std::vector<Token> prompt = framed_input(layout, inputs[i]);
        if (prompt.empty()) throw InputError(file.place(row) + ": the input is empty; fill it in");
        if (inputs[i].empty()) empty_inputs.push_back(i - first);
        std::vector<Token> answer(answers[i].begin(), answers[i].end());
        if (layout.end) answer.push_back(*layout.end);
        rows.add(prompt, answer, row.line);
        ++i;
      }
      if (empty_inputs.empty()) continue;
      result_.warnings.push_back(fmt::format("{}: the input is empty; that is so in {} of the {} examples",
                                             file.place(file.rows[empty_inputs[0]]), empty_inputs.size(),
                                             file.rows.size()));
    }
  }

  const ExampleOptions& options_;
  ExampleFiles result_;
  std::vector<ExampleCells> files_;
  std::array<ExampleColumn, 2> columns_;
  bool keeps_ids_ = false;
  std::optional<ExampleVocabulary> own_;  // if it is made from these examples
};

}  // namespace

ExampleFiles read_example_texts(const std::vector<std::filesystem::path>& paths,
                                const ExampleOptions& options) {
  return ExampleTexts(paths, options).read();
}

}  // namespace headlight::detail
