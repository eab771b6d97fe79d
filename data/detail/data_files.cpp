#include <headlight/data/detail/data_files.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/compression.h>
#include <headlight/data/detail/io.h>
#include <headlight/data/detail/signatures.h>
#include <headlight/data/detail/token_array.h>
#include <headlight/data/files.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace headlight::detail {
namespace fs = std::filesystem;

namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_clutter(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name.ends_with('~') ||
         is_one_of(name, {"__MACOSX", "Thumbs.db", "desktop.ini"});
}

bool holds_run_settings(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  const std::string start = InputFile(file).read_up_to(0, 1 << 16);
  return start.find("\"format_version\"") != std::string::npos &&
         start.find("\"checkpoint_every\"") != std::string::npos;
}

// A run or a sweep may lie within its own data. The names are those of docs/formats.md.
bool is_written_by_a_run(const fs::path& path) {
  const std::string name = path.filename();
  const fs::path folder = path.parent_path();
  return (is_one_of(name, {"config.json", "log.jsonl", "checkpoints", "model.h5", "patterns.h5",
                           "kept_rows.h5", "report.html", "tensorboard"}) &&
          holds_run_settings(folder / "config.json")) ||
         (is_one_of(name, {"sweep.json", "results.csv", "report.html"}) &&
          holds_run_settings(folder / "sweep.json")) ||
         (name == "error.txt" && holds_run_settings(folder / "../sweep.json"));
}

// Users put dumps, pages and exports there too.
bool is_folder_of_a_run(const fs::path& path) {
  return holds_run_settings(path / "config.json") || holds_run_settings(path / "sweep.json");
}

std::vector<fs::path> list_folder(const fs::path& folder, Index rules, ReadingNotes& notes) {
  std::vector<fs::path> files;
  std::set<fs::path> runs;
  std::error_code error;
  constexpr auto follow_links = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, follow_links, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;  // a broken link is reported when it is read
    if (is_clutter(entry->path())) {
      entry.disable_recursion_pending();
    } else if (rules > 1 && is_folder_of_a_run(entry->path())) {
      entry.disable_recursion_pending();
      runs.insert(entry->path());
    } else if (is_written_by_a_run(entry->path())) {
      entry.disable_recursion_pending();
      runs.insert(entry->path().parent_path());
    } else if (!entry->is_directory(ignored) && !entry->is_other(ignored)) {
      files.push_back(entry->path());
    }
  }
  if (error) throw InputError(fmt::format("cannot list the folder {}: {}", shown(folder), error.message()));
  for (const fs::path& run : runs) notes.pass_over(run, "the files that a run writes");
  std::sort(files.begin(), files.end());
  return files;
}

// Empty if it may be text. A file that is named as text is never passed over: it is read, or refused.
std::string why_not_text(const fs::path& file, const std::string& encoding) {
  constexpr std::size_t sample_bytes = 4096;
  if (is_one_of(lowercase_extension(unpacked_name(file)),
                {".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".conllu", ".conll"})) {
    return "";
  }
  std::string start = InputFile(file).read_up_to(0, sample_bytes);
  if (is_packed(start)) {
    if (is_token_file(unpacked_name(file))) return "compressed tokens, which must be unpacked first";
    start = unpack_start(read_file(file), shown(file), sample_bytes);
  }
  if (const std::optional<Signature> signature = find_signature(start))
    return fmt::format("not text, but {}", signature->kind);
  return is_binary(start, encoding) ? "not text" : "";
}

// Where there are token files, the rest is taken to be what they were made from.
void keep_one_kind(std::vector<fs::path>& files, const std::string& encoding, ReadingNotes& notes) {
  const bool has_tokens = std::any_of(files.begin(), files.end(), is_token_file);
  std::erase_if(files, [&](const fs::path& file) {
    if (is_token_file(file)) return false;
    if (has_tokens) {
      notes.warn(
          file,
          "not read, because the folder also has token files; to read text, name it or move those away");
      return true;
    }
    const std::string why = why_not_text(file, encoding);
    if (!why.empty()) notes.pass_over(file, why);
    return !why.empty();
  });
}

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  while (!name.empty()) {
    words.emplace_back(name.substr(0, name.find_first_of("_-.")));
    name.remove_prefix(std::min(words.back().size() + 1, name.size()));
  }
  return words;
}

bool means_validation(const std::string& word) { return is_one_of(word, {"val", "valid", "validation"}); }

// The part of a data set that a file, or the first such folder above it, is named for: val.bin of nanoGPT,
// fineweb_val_000000.bin of llm.c, en_ewt-ud-dev.conllu, test/0.txt.
struct SplitName {
  bool train = false;
  bool validation = false;
  bool test = false;
  std::string rest;  // the other words up to there, without their numbers

  explicit SplitName(const fs::path& relative) {
    for (auto part = relative.begin(); part != relative.end() && !train && !validation && !test; ++part) {
      for (std::string word : words_of_name(unpacked_name(*part))) {
        word.erase(word.find_last_not_of("0123456789") + 1);
        if (word == "train") {
          train = true;
        } else if (means_validation(word) || word == "dev") {
          validation = true;
        } else if (word == "test") {
          test = true;
        } else if (!word.empty()) {
          rest += word + '.';
        }
      }
    }
  }
};

// Such a word may as well be part of a book's title, so a text needs a "train" file of the same name.
std::vector<DataFile> assign_splits(const fs::path& folder, const std::vector<fs::path>& files,
                                    ReadingNotes& notes) {
  std::set<std::string> trained;
  bool all_test = true;
  for (const fs::path& file : files) {
    const SplitName name(file.lexically_relative(folder));
    if (name.train) trained.insert(name.rest);
    all_test = all_test && name.test;
  }
  std::vector<DataFile> chosen;
  for (const fs::path& file : files) {
    const SplitName name(file.lexically_relative(folder));
    const bool is_split = is_token_file(file) || (!name.train && trained.contains(name.rest));
    if (is_split && name.test && !name.train && !name.validation && !all_test) {
      notes.pass_over(
          file, "held out as the test set; name it to `" + spelled_command("eval", {{"data", ""}}) + "`");
    } else {
      chosen.push_back({file, is_split && name.validation});
    }
  }
  return chosen;
}

}  // namespace

std::vector<DataFile> choose_data_files(const fs::path& path, const FileOptions& options,
                                        ReadingNotes& notes) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {{path}};
  std::vector<fs::path> files = list_folder(path, options.rules, notes);
  keep_one_kind(files, options.encoding, notes);
  if (files.empty()) {
    const std::string passed_over = fmt::format("{}", fmt::join(notes.notes(), "; "));
    throw InputError(fmt::format("the folder {} has no data files{}{}", shown(path),
                                 passed_over.empty() ? "" : "; ", passed_over));
  }

  std::vector<DataFile> chosen;
  if (options.rules > 1 && options.validation_share < 1) {  // data that is only measured is taken whole
    chosen = assign_splits(path, files, notes);
  } else {
    for (const fs::path& file : files)
      chosen.push_back({file, is_token_file(file) && std::ranges::any_of(words_of_name(file.stem().native()),
                                                                         means_validation)});
  }
  std::stable_partition(chosen.begin(), chosen.end(),
                        [](const DataFile& file) { return !file.is_validation; });
  return chosen;
}

}  // namespace headlight::detail
