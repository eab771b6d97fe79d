#include <headlight/models/hub/hub.h>

#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>
#include <headlight/models/hub/detail/folder.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace headlight {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view repository_prefix = "models--";

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path cache_folder() {
  constexpr std::pair<const char*, const char*> places[] = {{"HF_HUB_CACHE", ""},
                                                            {"HUGGINGFACE_HUB_CACHE", ""},
                                                            {"HF_HOME", "/hub"},
                                                            {"XDG_CACHE_HOME", "/huggingface/hub"}};
  for (const auto& [variable, below] : places) {
    std::string value = environment(variable);
    if (value.starts_with("~/")) value.replace(0, 1, environment("HOME"));
    if (!value.empty()) return value + below;
  }
  return environment("HOME") + "/.cache/huggingface/hub";
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<fs::path> entries(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> found(fs::directory_iterator(folder, ignored), fs::directory_iterator{});
  std::sort(found.begin(), found.end());
  return found;
}

// The characters that the hub allows. They are also safe to print in a command, and stay inside the cache.
bool is_hub_name(std::string_view name, int most_slashes) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return !name.empty() && std::all_of(name.begin(), name.end(), allowed) &&
         std::count(name.begin(), name.end(), '/') <= most_slashes && name.find_first_of("-./") != 0 &&
         !name.ends_with('/') && name.find("..") == std::string_view::npos;
}

std::string replace_first(std::string text, std::string_view from, std::string_view to) {
  const std::size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

// "owner/name" for a cache's folder "models--owner--name"; empty for any other.
std::string repository_name(const fs::path& repository) {
  const std::string folder = repository.filename().string();
  if (!folder.starts_with(repository_prefix)) return "";
  const std::string name = replace_first(folder.substr(repository_prefix.size()), "--", "/");
  return is_hub_name(name, 1) ? name : "";
}

// Empty if the revision is not there.
fs::path find_snapshot(const fs::path& repository, const std::string& revision) {
  const fs::path snapshots = repository / "snapshots";
  std::string commit = revision.empty() ? "main" : revision;
  if (detail::has_file(repository / "refs", commit.c_str())) {
    commit = read_text_file(repository / "refs" / commit, 1024);
    commit.erase(commit.find_last_not_of(" \n") + 1);
  } else if (const auto all = entries(snapshots);
             revision.empty() && all.size() == 1 && entries(repository / "refs").empty()) {
    return all.front();  // downloaded by its commit, which leaves no ref
  }
  return is_hub_name(commit, 0) && is_folder(snapshots / commit) ? snapshots / commit : fs::path();
}

// "gpt2" for "openai-community/GPT2".
std::string bare_name(const std::string& name) { return fold_case(name.substr(name.find('/') + 1)); }

// How to ask for each of a repository's snapshots: its name alone, or else with each revision.
std::vector<std::string> cached_names(const fs::path& repository) {
  const std::string name = repository_name(repository);
  if (!find_snapshot(repository, "").empty()) return {name};
  std::vector<std::string> names;
  const std::vector<fs::path> refs = entries(repository / "refs");
  for (const fs::path& entry : refs.empty() ? entries(repository / "snapshots") : refs) {
    const std::string revision = entry.filename().string();
    if (is_hub_name(revision, 0) && !is_folder(repository / "refs" / revision) &&
        !find_snapshot(repository, revision).empty())
      names.push_back(fmt::format("{}@{}", name, revision));
  }
  return names;
}

// What the cache has under another owner or none, in another letter case, or at another revision.
std::string namesake_hint(const fs::path& cache, const std::string& name) {
  constexpr std::size_t most_names = 5;
  std::vector<std::string> names;
  for (const fs::path& repository : entries(cache)) {
    if (bare_name(repository_name(repository)) != bare_name(name)) continue;
    for (std::string& cached : cached_names(repository)) {
      if (names.size() < most_names) names.push_back(std::move(cached));
    }
  }
  return names.empty() ? "" : fmt::format(" Did you mean {}, which is?", fmt::join(names, " or "));
}

// A repository often holds the same weights for several frameworks, so the command names what is read.
std::string hf_download(const std::string& name, const std::string& revision) {
  return fmt::format("hf download {} '*.json' '*.safetensors' merges.txt{} '*.jinja'", name,
                     revision.empty() ? "" : " --revision " + revision);
}

}  // namespace

fs::path find_hub_model(const std::string& model) {
  if (is_folder(model)) return model;
  const std::size_t at = model.find('@');
  const std::string name = model.substr(0, at);
  const std::string revision = at == std::string::npos ? "" : model.substr(at + 1);
  if (!is_hub_name(name, 1) || name.ends_with(".h5") ||
      (at != std::string::npos && !is_hub_name(revision, 2))) {
    throw InputError(fmt::format("there is no model at {}", excerpt(model, 200)));
  }

  const fs::path cache = cache_folder();
  const fs::path repository = cache / (std::string(repository_prefix) + replace_first(name, "/", "--"));
  fs::path snapshot = find_snapshot(repository, revision);
  if (!snapshot.empty()) return snapshot;
  throw InputError(
      fmt::format("{} is not a file or a folder, and is not in the Hugging Face cache at {}.{} If it names a "
                  "model on the hub, fetch it with: {}",
                  model, cache.string(), namesake_hint(cache, name), hf_download(name, revision)));
}

std::string detail::download_command(const fs::path& folder) {
  const fs::path snapshots = folder.parent_path();
  const std::string name = repository_name(snapshots.parent_path());
  const std::string commit = folder.filename().string();
  if (snapshots.filename() != "snapshots" || name.empty() || !is_hub_name(commit, 0)) return "";
  const bool is_default = find_snapshot(snapshots.parent_path(), "main") == folder;
  return hf_download(name, is_default ? "" : commit);
}

bool detail::is_known_to_lack(const fs::path& folder, const char* name) {
  return has_file(folder.parent_path().parent_path() / ".no_exist" / folder.filename(), name);
}

}  // namespace headlight
