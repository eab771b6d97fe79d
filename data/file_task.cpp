#include <headlight/data/tasks.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/data_files.h>
#include <headlight/data/detail/fingerprint.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/token_array.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace fs = std::filesystem;
using detail::shown;
using detail::TokenArray;

namespace {

// Several arrays, read as one.
class Corpus {
 public:
  void add(TokenArray array) {
    if (array.size == 0) return;
    ends_.push_back(size() + array.size);
    arrays_.push_back(std::move(array));
  }

  Index size() const { return ends_.empty() ? 0 : ends_.back(); }
  const std::vector<TokenArray>& arrays() const { return arrays_; }

  // `length` tokens from `first` on, each with the next as its target.
  void read_window(Index first, Index length, Sequence row) const {
    read(first + 1, row.targets.first(length));
    read(first, row.tokens.first(1));
    std::copy_n(row.targets.begin(), length - 1, row.tokens.begin() + 1);
  }

 private:
  void read(Index first, std::span<Token> tokens) const {
    for (auto i = std::upper_bound(ends_.begin(), ends_.end(), first) - ends_.begin(); !tokens.empty(); ++i) {
      const Index count = std::min<Index>(std::ssize(tokens), ends_[i] - first);
      arrays_[i].read(first - (ends_[i] - arrays_[i].size), tokens.first(count));
      first += count;
      tokens = tokens.subspan(count);
    }
  }

  std::vector<TokenArray> arrays_;
  std::vector<Index> ends_;
};

std::vector<TokenArray> read_arrays(const fs::path& data, const std::vector<detail::DataFile>& files,
                                    const FileOptions& options, std::optional<Tokenizer>& tokenizer) {
  std::vector<fs::path> paths;
  std::vector<TokenArray> arrays;
  for (const detail::DataFile& file : files) {
    if (detail::is_token_file(file.path)) {
      arrays.push_back(detail::open_token_file(file.path, options));
    } else {
      paths.push_back(file.path);
    }
  }
  try {
    return paths.empty() ? arrays : detail::tokenize_text_files(paths, options, tokenizer);
  } catch (const std::bad_alloc&) {
    throw InputError(shown(data) +
                     " is too large for the memory; save its tokens as .npy or .bin, which are streamed");
  }
}

// One pass over all the tokens: checks them, and sets the fingerprint and any unknown vocabulary size.
void survey(const Corpus& corpus, TaskInfo& info) {
  constexpr Index largest_guess = 1 << 24;
  const Index bound = info.vocabulary != 0 ? info.vocabulary : largest_guess;
  detail::Fingerprint fingerprint;
  if (info.tokenizer) fingerprint.add(info.tokenizer->to_json());
  Token largest = 0;
  std::vector<Token> block;
  Work work("checking the tokens", corpus.size());
  for (const TokenArray& array : corpus.arrays()) {
    for (Index first = 0; first < array.size; first += std::ssize(block)) {
      block.resize(std::min<Index>(array.size - first, 1 << 18));
      array.read(first, block);
      for (const Token& token : block) {
        if (token < 0 || token >= bound) {
          throw InputError(
              fmt::format("{}: the token id {} at position {} is outside {} vocabulary of {} (ids 0 to {})",
                          array.source, token, first + (&token - block.data()),
                          info.vocabulary != 0 ? "the" : "the largest", bound, bound - 1));
        }
        largest = std::max(largest, token);
      }
      fingerprint.add(block);
      work.advance(std::ssize(block));
    }
  }
  if (info.vocabulary == 0) info.vocabulary = largest + 1;
  info.fingerprint = fmt::format("{}-{}", corpus.size(), fingerprint.hex());
}

}  // namespace

Task file_task(const fs::path& path, const FileOptions& options) {
  const Index context = options.context;
  const double share = options.validation_share;
  if (!(share >= 0 && share <= 1))
    throw InputError(fmt::format("the validation share must be from 0 to 1, but is {}", share),
                     "validation_share");
  if (context < 1)
    throw InputError(fmt::format("the context must be positive, but is {}", context), "context");
  if (options.rules < 1 || options.rules > FileOptions().rules)
    throw InputError(
        fmt::format("the data rules must be from 1 to {}, but are {}", FileOptions().rules, options.rules),
        "data_rules");
  TaskInfo info{
      .name = "text", .vocabulary = options.vocabulary, .context = context, .tokenizer = options.tokenizer};

  const auto corpus = std::make_shared<Corpus>();
  Index split = 0;  // training has the tokens before it
  detail::ReadingNotes notes(path);
  const std::vector<detail::DataFile> files = detail::choose_data_files(path, options, notes);
  std::vector<TokenArray> arrays = read_arrays(path, files, options, info.tokenizer);
  for (std::size_t i = 0; i < files.size(); ++i) {
    notes.read(files[i].path, arrays[i].how + (files[i].is_validation ? ", for validation" : ""),
               arrays[i].size);
    for (const std::string& warning : arrays[i].warnings) notes.warn(files[i].path, warning);
    corpus->add(std::move(arrays[i]));
    if (!files[i].is_validation) split = corpus->size();
  }
  const Index size = corpus->size();
  if (split == 0 || split == size || share == 1) {
    split = static_cast<Index>(static_cast<double>(size) * (1 - share));
  } else if (share != FileOptions().validation_share) {
    notes.warn(path, "its validation files are the validation set, so validation_share is not used");
  }

  if (size == 0) throw InputError(shown(path) + " is empty: it has no text or tokens", "data");
  if (share == 1 && size < 2)
    throw InputError(shown(path) + " is too short: it has 1 token, and a prediction needs 2", "data");
  if ((share < 1 && split <= context) || (share > 0 && size - split < 2)) {
    throw InputError(
        fmt::format(
            "{} is too short: its {} tokens leave {} for training and {} for validation, but a context of {} "
            "needs at least {} and 2; use more data or a shorter context",
            shown(path), size, split, size - split, context, context + 1),
        "data");
  }
  if (info.vocabulary == 0 && info.tokenizer) info.vocabulary = info.tokenizer->size();
  survey(*corpus, info);
  info.validation_rows = size - split < 2 ? 0 : (size - split - 2) / context + 1;
  info.notes = notes.notes();
  info.warnings = notes.warnings();
  if (share < 1)
    info.notes.push_back(fmt::format("{} tokens for training and {} for validation", split, size - split));
  if (options.rules == 1)
    info.notes.emplace_back("data_rules is 1, so the data is read as when the run was made");

  const auto training = [=](Index first, Sequence row) { corpus->read_window(first, context, row); };
  const auto validation = [=](Index index, Sequence row) {
    const Index first = split + index * context;
    corpus->read_window(first, std::min(context, size - 1 - first), row);
  };
  return {std::move(info), split - context, training, validation};
}

}  // namespace headlight
