#include <headlight/data/tasks.h>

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
      const Index count = std::min(std::ssize(tokens), ends_[i] - first);
      arrays_[i].read(first - (ends_[i] - arrays_[i].size), tokens.first(count));
      first += count;
      tokens = tokens.subspan(count);
    }
  }

  std::vector<TokenArray> arrays_;
  std::vector<Index> ends_;
};

bool is_clutter(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name.ends_with('~') || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

// A folder's files in order of their paths. Where it has token files, the rest is what they were made from.
std::vector<fs::path> list_files(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<fs::path> files;
  constexpr auto follow_links = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(path, follow_links, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;  // a broken link is reported when it is read
    if (is_clutter(entry->path())) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(ignored) && !entry->is_other(ignored)) {
      files.push_back(entry->path());
    }
  }
  if (error) throw InputError(fmt::format("cannot list the folder {}: {}", shown(path), error.message()));
  if (files.empty()) throw InputError(fmt::format("the folder {} has no data files", shown(path)));
  if (std::any_of(files.begin(), files.end(), detail::is_token_file))
    std::erase_if(files, std::not_fn(detail::is_token_file));
  std::sort(files.begin(), files.end());
  return files;
}

// val.bin of nanoGPT, fineweb_val_000000.bin of llm.c.
bool is_validation_file(const fs::path& path) {
  std::string words = "_" + path.stem().string() + "_";
  std::replace_if(
      words.begin(), words.end(), [](char character) { return character == '-' || character == '.'; }, '_');
  const auto has = [&](const char* word) { return words.find(word) != std::string::npos; };
  return has("_val_") || has("_valid_") || has("_validation_");
}

TokenArray in_memory(std::string source, std::vector<Token> values) {
  const auto shared = std::make_shared<const std::vector<Token>>(std::move(values));
  return {std::move(source), std::ssize(*shared), [shared](Index first, std::span<Token> tokens) {
            std::copy_n(shared->begin() + first, tokens.size(), tokens.begin());
          }};
}

// One pass over all the tokens: checks them, and sets the fingerprint and any unknown vocabulary size.
void survey(const Corpus& corpus, TaskInfo& info) {
  constexpr Index largest_guess = 1 << 24;
  const Index bound = info.vocabulary != 0 ? info.vocabulary : largest_guess;
  detail::Fingerprint fingerprint;
  if (info.tokenizer) fingerprint.add(info.tokenizer->to_json());
  Token largest = 0;
  std::vector<Token> block;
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
    throw InputError(fmt::format("the validation share must be from 0 to 1, but is {}", share));
  if (context < 1) throw InputError(fmt::format("the context must be positive, but is {}", context));
  TaskInfo info{
      .name = "text", .vocabulary = options.vocabulary, .context = context, .tokenizer = options.tokenizer};

  const auto corpus = std::make_shared<Corpus>();
  Index split = 0;  // training has the tokens before it
  std::vector<fs::path> files = list_files(path);
  if (detail::is_token_file(files[0])) {
    std::stable_partition(files.begin(), files.end(), std::not_fn(is_validation_file));
    for (const fs::path& file : files) {
      corpus->add(detail::open_token_file(file, options.field));
      if (!is_validation_file(file)) split = corpus->size();
    }
  } else {
    try {
      corpus->add(in_memory(shown(path), detail::tokenize_text_files(files, options.field, info.tokenizer)));
    } catch (const std::bad_alloc&) {
      throw InputError(shown(path) +
                       " is too large for the memory; save its tokens as .npy or .bin, which are streamed");
    }
  }
  const Index size = corpus->size();
  if (split == 0 || split == size || share == 1)
    split = static_cast<Index>(static_cast<double>(size) * (1 - share));

  if (size == 0) throw InputError(shown(path) + " is empty: it has no text or tokens");
  if (share == 1 && size < 2)
    throw InputError(shown(path) + " is too short: it has 1 token, and a prediction needs 2");
  if ((share < 1 && split <= context) || (share > 0 && size - split < 2)) {
    throw InputError(fmt::format(
        "{} is too short: its {} tokens leave {} for training and {} for validation, but a context of {} "
        "needs at least {} and 2; use more data or a shorter context",
        shown(path), size, split, size - split, context, context + 1));
  }
  if (info.vocabulary == 0 && info.tokenizer) info.vocabulary = info.tokenizer->size();
  survey(*corpus, info);
  info.validation_rows = size - split < 2 ? 0 : (size - split - 2) / context + 1;

  const auto training = [=](Index first, Sequence row) { corpus->read_window(first, context, row); };
  const auto validation = [=](Index index, Sequence row) {
    const Index first = split + index * context;
    corpus->read_window(first, std::min(context, size - 1 - first), row);
  };
  return {std::move(info), split - context, training, validation};
}

}  // namespace headlight
