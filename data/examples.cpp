#include <headlight/data/examples.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/detail/example_rows.h>
#include <headlight/data/detail/fingerprint.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/token_array.h>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace headlight {
namespace {

using detail::ExampleFiles;
using detail::ExampleRows;

// Some rows of one file.
struct RowSelection {
  std::shared_ptr<const ExampleRows> file;
  std::vector<Index> rows;

  Index size() const { return std::ssize(rows); }
  void operator()(Index index, Sequence row) const { file->fill(rows[index], row); }
};

RowSelection all_rows(ExampleRows rows) {
  RowSelection all{.rows = std::vector<Index>(rows.size())};
  std::iota(all.rows.begin(), all.rows.end(), 0);
  all.file = std::make_shared<const ExampleRows>(std::move(rows));
  return all;
}

RowSelection hold_out(RowSelection& training, double share) {
  if (share == 1) return {training.file, std::exchange(training.rows, {})};
  if (share == 0) return {training.file};
  const Index size = training.size();
  if (size < 2) {
    throw InputError(training.file->source + " has 1 example, and training and validation each need one",
                     "data");
  }
  const Index held = detail::held_out_count(size, share);
  std::vector<Index>& rows = training.rows = detail::shuffled_rows(size);
  RowSelection validation{training.file, {rows.begin(), rows.begin() + held}};
  rows.erase(rows.begin(), rows.begin() + held);
  return validation;
}

ExampleFiles read_example_files(const std::filesystem::path& file, const ExampleOptions& options) {
  std::vector<std::filesystem::path> paths = {file};
  if (!options.validation.empty()) paths.push_back(options.validation);
  const bool are_arrays = detail::is_token_file(file);
  if (detail::is_token_file(paths.back()) != are_arrays) {
    throw InputError(fmt::format("of {} and {}, only one is an array of ids; save both in the same way",
                                 detail::shown(file), detail::shown(paths.back())),
                     "validation");
  }
  try {
    return are_arrays ? detail::read_example_arrays(paths, options)
                      : detail::read_example_texts(paths, options);
  } catch (const std::bad_alloc&) {
    throw InputError(detail::shown(file) + " is too large for the memory; use fewer examples", "data");
  }
}

Index longest_row(const std::vector<ExampleRows>& files, Index limit) {
  Index longest = 0;
  for (const ExampleRows& rows : files) {
    for (Index i = 0; i < rows.size(); ++i) longest = std::max(longest, rows.length(i));
  }
  for (const ExampleRows& rows : files) {
    for (Index i = 0; limit > 0 && i < rows.size(); ++i) {
      if (rows.length(i) <= limit) continue;
      throw InputError(
          fmt::format("{}: the row has {} tokens, too long for the context of {}; shorten or remove "
                      "it. Every row fits {}, which needs a model with that much room",
                      rows.place(i), rows.length(i), limit, spelled("context", std::to_string(longest))),
          "context");
    }
  }
  return longest;
}

Index vocabulary_size(const ExampleFiles& read, const ExampleOptions& options) {
  constexpr Index largest_guess = 1 << 24;
  const Index bound = options.vocabulary > 0 ? options.vocabulary : largest_guess;
  Index size = read.tokenizer ? read.tokenizer->size() : 0;
  if (!options.tokenizer && size > bound) {
    throw InputError(fmt::format("the examples have {} kinds of token, but the vocabulary has only {}; a new "
                                 "model takes the size from them with {}",
                                 size, bound, spelled("vocab", "0")),
                     "vocab");
  }
  for (const ExampleRows& rows : read.files) {
    for (Index i = 0; i < rows.size(); ++i) {
      const Token largest =
          std::max(std::ranges::max(rows.tokens_of(i)), std::ranges::max(rows.targets_of(i)));
      if (largest >= bound) {
        throw InputError(fmt::format("{}: the token id {} is outside {} vocabulary of {} (ids 0 to {})",
                                     rows.place(i), largest, options.vocabulary > 0 ? "the" : "the largest",
                                     bound, bound - 1));
      }
      size = std::max<Index>(size, largest + 1);
    }
  }
  return options.vocabulary > 0 ? options.vocabulary : size;
}

// A hash for each file, so that the training file alone gives the start of its run's fingerprint.
std::string examples_fingerprint(const ExampleFiles& read) {
  std::string text;
  for (const ExampleRows& rows : read.files) {
    detail::Fingerprint fingerprint;
    if (read.tokenizer) fingerprint.add(read.tokenizer->to_json());
    fingerprint.add(rows.tokens);
    fingerprint.add(rows.targets);
    fingerprint.add(rows.starts);
    text += fmt::format("{}{}-{}", text.empty() ? "" : "+", rows.size(), fingerprint.hex());
  }
  return text;
}

std::optional<Token> common_first_token(const std::vector<ExampleRows>& files) {
  const Token first = files[0].tokens[0];
  for (const ExampleRows& rows : files) {
    for (Index i = 0; i < rows.size(); ++i) {
      if (rows.tokens_of(i)[0] != first) return std::nullopt;
    }
  }
  return first;
}

// Leaves those of the candidates that no training row has.
void remove_trained(std::vector<Token>& candidates, const RowSelection& training, Index vocabulary) {
  std::vector<bool> seen(vocabulary);
  for (const Index row : training.rows) {
    for (const Token token : training.file->tokens_of(row)) seen[token] = true;
    for (const Token target : training.file->targets_of(row)) {
      if (target != ignored_target) seen[target] = true;
    }
  }
  std::erase_if(candidates, [&](Token token) { return token < vocabulary && seen[token]; });
}

void add_prompt_lengths(ExampleLayout& layout, const RowSelection& training) {
  for (const Index row : training.rows) {
    const std::span<const Token> targets = training.file->targets_of(row);
    const auto answer = std::ranges::find_if(targets, [](Token target) { return target != ignored_target; });
    const Index length = answer - targets.begin() + 1;
    layout.shortest_prompt = layout.shortest_prompt == 0 ? length : std::min(layout.shortest_prompt, length);
    layout.longest_prompt = std::max(layout.longest_prompt, length);
  }
}

void warn_of_untrained(const RowSelection& validation, const std::vector<Token>& untrained, TaskInfo& info) {
  const auto is_untrained = [&](Token token) { return std::ranges::binary_search(untrained, token); };
  Index count = 0;
  std::pair<Index, Token> first{validation.file->size(), 0};  // a row, and its token
  for (const Index row : validation.rows) {
    for (const std::span<const Token> part :
         {validation.file->tokens_of(row), validation.file->targets_of(row)}) {
      const auto found = std::ranges::find_if(part, is_untrained);
      if (found == part.end()) continue;
      ++count;
      first = std::min(first, {row, *found});
      break;
    }
  }
  if (count == 0) return;
  info.warnings.push_back(fmt::format(
      "{} of the {} validation examples have a token that no training example has, such as \"{}\" in {}",
      count, validation.size(),
      info.tokenizer ? info.tokenizer->display(first.second) : std::to_string(first.second),
      validation.file->place(first.first)));
}

void warn_of_overlap(const RowSelection& training, const RowSelection& validation, TaskInfo& info) {
  const auto bytes_of_row = [](const ExampleRows& file, Index row, std::string& bytes) -> const std::string& {
    bytes.clear();
    for (const std::span<const Token> part : {file.tokens_of(row), file.targets_of(row)})
      bytes.append(reinterpret_cast<const char*>(part.data()), part.size_bytes());
    return bytes;
  };
  std::string bytes;
  std::unordered_map<std::string, std::vector<Index>> held_out;
  for (const Index row : validation.rows) held_out[bytes_of_row(*validation.file, row, bytes)].push_back(row);
  std::vector<Index> shared;
  for (const Index row : training.rows) {
    if (const auto found = held_out.extract(bytes_of_row(*training.file, row, bytes)))
      shared.insert(shared.end(), found.mapped().begin(), found.mapped().end());
  }
  info.validation_rows_in_training = std::ssize(shared);
  if (shared.empty()) return;
  info.warnings.push_back(fmt::format(
      "{} of the {} validation examples also occur in training, such as {}; a model can get those right from "
      "memory, so remove the repeats to measure how it generalises",
      shared.size(), validation.size(), validation.file->place(std::ranges::min(shared))));
}

}  // namespace

Task examples_task(const std::filesystem::path& file, const ExampleOptions& options) {
  const double share = options.validation_share;
  if (!(share >= 0 && share <= 1))
    throw InputError(fmt::format("the validation share must be from 0 to 1, but is {}", share),
                     "validation_share");
  if (options.context < 0 || options.vocabulary < 0)
    throw InputError("the context and the vocabulary cannot be negative; 0 takes each from the examples");
  if (options.split && options.split != ExampleLayout::Split::words &&
      options.split != ExampleLayout::Split::characters)
    throw InputError("ExampleOptions::split must be words or characters, or unset");

  ExampleFiles read = read_example_files(file, options);
  TaskInfo info{.name = "examples",
                .vocabulary = vocabulary_size(read, options),
                .context = longest_row(read.files, options.context),
                .bos = read.layout.bos ? read.layout.bos : common_first_token(read.files),
                .tokenizer = read.tokenizer,
                .fingerprint = examples_fingerprint(read),
                .warnings = read.warnings};
  for (const ExampleRows& rows : read.files)
    info.notes.push_back(fmt::format("read {} as {}: {} examples", rows.source, rows.how, rows.size()));
  info.notes.insert(info.notes.end(), read.notes.begin(), read.notes.end());
  info.notes.push_back(fmt::format("{} {} as the model sees it, with the loss after the arrow: {}",
                                   read.files[0].unit, read.files[0].places[0],
                                   read.files[0].display(0, read.tokenizer)));

  const bool has_own_file = read.files.size() > 1;
  RowSelection training = all_rows(std::move(read.files[0]));
  RowSelection validation = has_own_file ? all_rows(std::move(read.files[1])) : hold_out(training, share);
  info.validation_rows = validation.size();
  if (training.size() > 0) {
    info.notes.push_back(fmt::format(
        "{} examples for training and {}{} for validation; {} kinds of token, in rows of up to {}",
        training.size(), validation.size(), has_own_file ? "" : ", picked at random,", info.vocabulary,
        info.context));
    if (!options.tokenizer && !options.layout) {  // a model that exists may know any of its tokens
      read.layout.untrained.resize(info.vocabulary);
      std::iota(read.layout.untrained.begin(), read.layout.untrained.end(), 0);
    }
    remove_trained(read.layout.untrained, training, info.vocabulary);
    add_prompt_lengths(read.layout, training);
    warn_of_overlap(training, validation, info);
  }
  warn_of_untrained(validation, read.layout.untrained, info);
  if (has_own_file && share != ExampleOptions().validation_share)
    info.warnings.emplace_back("the validation file is the validation set, so validation_share is not used");
  info.examples = std::make_shared<const ExampleLayout>(std::move(read.layout));
  const Index training_rows = training.size();
  return {std::move(info), training_rows, std::move(training), std::move(validation)};
}

}  // namespace headlight
