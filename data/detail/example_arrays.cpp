// Examples that are token ids already: HDF5 with tokens and targets, or one array with an answer column.
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/detail/example_rows.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headlight::detail {
namespace {

// An array [row, position], read whole.
struct IdMatrix {
  std::string how;
  Index rows = 0;
  Index width = 0;
  std::vector<Token> ids;

  IdMatrix(const std::filesystem::path& path, const std::string& dataset) {
    const TokenArray array = open_token_file(path, {.field = dataset});
    if (array.shape.size() != 2) {
      throw InputError(fmt::format("{}: examples need an array [row, position], but this one's shape is [{}]",
                                   array.source, fmt::join(array.shape, ", ")),
                       "data");
    }
    if (array.size == 0) throw InputError(array.source + " is empty: it has no examples", "data");
    how = array.how;
    rows = array.shape[0];
    width = array.shape[1];
    ids.resize(array.size);
    array.read(0, ids);
  }

  std::span<const Token> row(Index i) const { return std::span(ids).subspan(i * width, width); }
};

[[noreturn]] void refuse_row(const ExampleRows& rows, std::string_view cause) {
  throw InputError(fmt::format("{} row {}: {}", rows.source, rows.size(), cause), "data");
}

// Without the -1s that pad it.
std::span<const Token> present_ids(std::span<const Token> row, const ExampleRows& rows) {
  while (!row.empty() && row.back() == ignored_target) row = row.first(row.size() - 1);
  if (const auto bad = std::ranges::find_if(row, [](Token id) { return id < 0; }); bad != row.end()) {
    refuse_row(rows,
               fmt::format("the id at position {} is {}; only -1 may be negative, as padding at the end",
                           bad - row.begin(), *bad));
  }
  return row;
}

void read_with_answer_column(const std::filesystem::path& path, const ExampleOptions& options,
                             ExampleRows& rows) {
  const IdMatrix matrix(path, options.field);
  const Index column = options.answer_from < 0 ? matrix.width + options.answer_from : options.answer_from;
  if (column < 1 || column >= matrix.width) {
    throw InputError(fmt::format("{} has rows of {} ids; give the column at which the answer begins with {}, "
                                 "counting from 0 and leaving at least one id on each side",
                                 rows.source, matrix.width, spelled("answer_from", "N")),
                     "answer_from");
  }
  rows.how = fmt::format("rows of {} {}, with the answer from column {}", matrix.width, matrix.how, column);
  for (Index i = 0; i < matrix.rows; ++i) {
    const std::span<const Token> ids = present_ids(matrix.row(i), rows);
    if (std::ssize(ids) <= column) refuse_row(rows, "the answer is empty; fill it in, or remove the example");
    rows.add(ids.first(column), ids.subspan(column), i);
  }
}

void read_with_targets(const std::filesystem::path& path, const ExampleOptions& options, ExampleRows& rows) {
  const std::string tokens_name = options.field.empty() ? "tokens" : options.field;
  const std::string targets_name = options.answer_field.empty() ? "targets" : options.answer_field;
  if (const Hdf5Reader file(path); !file.contains(tokens_name) || !file.contains(targets_name)) {
    throw InputError(
        fmt::format("{} needs the datasets {} and {}, but holds {}. Name them with {} and {}, or give {}",
                    rows.source, excerpt(tokens_name), excerpt(targets_name),
                    excerpt(fmt::format("{}", fmt::join(file.names(), ", ")), 200), spelled("field"),
                    spelled("answer_field"), spelled("answer_from", "N")),
        file.contains(tokens_name) ? "answer_field" : "field");
  }
  const IdMatrix tokens(path, tokens_name);
  const IdMatrix targets(path, targets_name);
  if (tokens.rows != targets.rows || tokens.width != targets.width) {
    throw InputError(fmt::format("{}: the tokens are [{}, {}] and the targets [{}, {}]; give each token a "
                                 "target, with -1 where nothing counts",
                                 rows.source, tokens.rows, tokens.width, targets.rows, targets.width),
                     "data");
  }
  rows.how = fmt::format("rows of {} tokens with their targets (datasets {} and {})", tokens.width,
                         excerpt(tokens_name), excerpt(targets_name));
  for (Index i = 0; i < tokens.rows; ++i) {
    const std::span<const Token> ids = present_ids(tokens.row(i), rows);
    const std::span<const Token> wanted = targets.row(i);
    const auto counts = [](Token target) { return target != ignored_target; };
    if (const Token least = std::ranges::min(wanted); least < ignored_target)
      refuse_row(rows, fmt::format("a target is {}; write -1 where nothing counts", least));
    if (std::ranges::none_of(wanted, counts))
      refuse_row(rows, "the answer is empty, since every target is -1; set one, or remove the example");
    if (std::ranges::any_of(wanted.subspan(ids.size()), counts))
      refuse_row(rows, "a token of -1, which is padding, has a target; make that -1 too");
    rows.tokens.insert(rows.tokens.end(), ids.begin(), ids.end());
    rows.targets.insert(rows.targets.end(), wanted.begin(), wanted.begin() + std::ssize(ids));
    rows.end_row(i);
  }
}

// As in Hugging Face's `labels`, which the model there shifts by itself.
bool targets_are_unshifted(const ExampleRows& rows) {
  return std::ranges::equal(rows.tokens, rows.targets, [](Token token, Token target) {
    return target == ignored_target || target == token;
  });
}

Index common_answer_length(const std::vector<ExampleRows>& files) {
  const auto answer_length = [](const ExampleRows& rows, Index i) {
    return rows.length(i) - std::ranges::count(rows.targets_of(i), ignored_target);
  };
  const Index length = answer_length(files[0], 0);
  for (const ExampleRows& rows : files) {
    for (Index i = 0; i < rows.size(); ++i) {
      if (answer_length(rows, i) != length) return 0;
    }
  }
  return length;
}

}  // namespace

ExampleFiles read_example_arrays(const std::vector<std::filesystem::path>& paths,
                                 const ExampleOptions& options) {
  ExampleFiles result{.layout = {.input = ExampleLayout::Split::ids, .answer = ExampleLayout::Split::ids},
                      .tokenizer = options.tokenizer};
  if (options.layout) result.layout = *options.layout;
  if (options.split)
    result.warnings.push_back(spelled("tokenizer") + " is not used, because the file holds token ids");
  for (const std::filesystem::path& path : paths) {
    ExampleRows& rows = result.files.emplace_back(ExampleRows{.source = shown(path), .unit = "row"});
    const std::string extension = lowercase_extension(path);
    const bool is_hdf5 = extension == ".h5" || extension == ".hdf5";
    // A model's own column is for arrays like those that it was trained on.
    const bool has_targets = is_hdf5 && (options.answer_from == 0 || !options.answer_field.empty() ||
                                         (options.layout && Hdf5Reader(path).contains("targets")));
    if (!has_targets) {
      read_with_answer_column(path, options, rows);
      continue;
    }
    read_with_targets(path, options, rows);
    if (!targets_are_unshifted(rows)) continue;
    result.warnings.push_back(rows.source +
                              ": every target equals the token at its own position, which the model can "
                              "see; to predict the next token, move the targets one place to the left");
  }
  if (!options.layout || options.validation_share < 1)
    result.layout.answer_length = common_answer_length(result.files);
  if (!options.layout && options.answer_from != 0 && result.layout.answer_length == 0) {
    result.warnings.emplace_back(
        "the answers differ in length, and arrays get no end token, so generation will "
        "not know where to stop; end each answer with an id of its own");
  }
  return result;
}

}  // namespace headlight::detail
