#include <headlight/data/files.h>
#include <headlight/models/hub/hub.h>

#include <doctest/doctest.h>

#include "support/checks.h"

using namespace headlight;
namespace fs = std::filesystem;

namespace {

// An empty cache, and none of the variables that name the user's own.
class ScratchCache {
 public:
  ScratchCache() {
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME", "HOME"}) {
      const char* value = std::getenv(name);
      saved_.emplace_back(name, value != nullptr ? std::optional<std::string>(value) : std::nullopt);
      unsetenv(name);
    }
    setenv("HOME", home.path().c_str(), 1);
  }
  ~ScratchCache() {
    for (const auto& [name, value] : saved_) value ? setenv(name, value->c_str(), 1) : unsetenv(name);
  }

  fs::path add(const std::string& commit, const std::string& ref,
               const std::string& cache = ".cache/huggingface/hub") const {
    const fs::path repository = home / cache / "models--lab--tiny";
    fs::create_directories(repository / "snapshots" / commit);
    fs::create_directories(repository / "refs");
    if (!ref.empty()) write_file(repository / "refs" / ref, commit);
    return repository / "snapshots" / commit;
  }

  testing::ScratchFolder home;

 private:
  std::vector<std::pair<const char*, std::optional<std::string>>> saved_;
};

void check_refused(const std::string& model, const char* message) {
  CHECK_THROWS_WITH_AS(load_hub_model(find_hub_model(model)), doctest::Contains(message), InputError);
}

}  // namespace

TEST_CASE_FIXTURE(ScratchCache, "each cache variable overrides the one before") {
  const fs::path standard = add("a1", "main");
  CHECK(find_hub_model("lab/tiny") == standard);
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", "/huggingface/hub"}, {"HF_HOME", "/hub"}, {"HF_HUB_CACHE", ""}}) {
    const fs::path snapshot = add("a1", "main", std::string(variable) + below);
    setenv(variable, (home / variable).c_str(), 1);
    CHECK(find_hub_model("lab/tiny") == snapshot);
  }
  CHECK(find_hub_model(home.path().string()) == home.path());
}

TEST_CASE_FIXTURE(ScratchCache, "a revision is a ref or a commit, and another never stands in for main") {
  const fs::path early = add("b2", "");
  CHECK(find_hub_model("lab/tiny") == early);
  add("b2", "step1000");
  check_refused("lab/tiny", "fetch it with: hf download lab/tiny");
  const fs::path main = add("c3", "main");
  CHECK(find_hub_model("lab/tiny") == main);
  CHECK(find_hub_model("lab/tiny@step1000") == early);
  CHECK(find_hub_model("lab/tiny@b2") == early);
  check_refused("lab/tiny@step2000",
                "hf download lab/tiny '*.json' '*.safetensors' merges.txt --revision step2000");
}

TEST_CASE_FIXTURE(ScratchCache, "a missing or partial model gets the download command") {
  check_refused("lab/tiny", "hf download lab/tiny");
  const fs::path snapshot = add("a1", "main");
  check_refused("lab/tiny", "no config.json; finish the download with: hf download lab/tiny");
  write_file(snapshot / "config.json", R"({"model_type": "gpt2"})");
  fs::create_symlink("../../blobs/gone", snapshot / "model.safetensors");
  check_refused("lab/tiny", "no model.safetensors; finish the download with: hf download lab/tiny");
  check_refused("tiny", "Did you mean lab/tiny");
  for (const char* path :
       {"", "./runs/toy", "/no/such", "a/b/c", "run/model.h5", "a b; c", "lab/tiny@../a1"}) {
    check_refused(path, "there is no model at");
  }
}

TEST_CASE_FIXTURE(ScratchCache, "a snapshot without weights is told that there may be none to download") {
  const fs::path snapshot = add("a1", "main");
  write_file(snapshot / "config.json", R"({"model_type": "gpt2"})");
  check_refused("lab/tiny", "may have no safetensors");
  check_refused("lab/tiny", "save_pretrained");
  const fs::path absent = snapshot.parent_path().parent_path() / ".no_exist/a1";
  fs::create_directories(absent);
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"})
    write_file(absent / name, "");
  check_refused("lab/tiny", "no model.safetensors; the repository has no safetensors");
}

TEST_CASE_FIXTURE(ScratchCache, "a model that is cached under a like name is named") {
  const fs::path repository = add("a1", "step1000").parent_path().parent_path();
  check_refused("lab/tiny", "Did you mean lab/tiny@step1000, which is?");
  add("b2", "main");
  for (const char* name : {"other/tiny", "Lab/Tiny", "lab/tiny@step5"})
    check_refused(name, "Did you mean lab/tiny, which is?");
  fs::rename(repository, repository.parent_path() / "models--tiny");
  check_refused("lab/tiny", "Did you mean tiny, which is?");
  check_refused("lab/tinier", "hub. If it names");
}
