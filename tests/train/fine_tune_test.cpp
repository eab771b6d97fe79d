// What a Hugging Face model keeps through training, model files and an export.
#include <headlight/data/files.h>
#include <headlight/data/hdf5.h>
#include <headlight/models/hub/hub.h>
#include <headlight/train/run.h>

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <set>

#include "models/models.h"
#include "support/checks.h"

using namespace headlight;
using namespace headlight::testing;
namespace fs = std::filesystem;

namespace {

enum : Token { end_of_text_id = 256, end_of_turn_id, pad_id };

nlohmann::json json_in(const fs::path& file) { return nlohmann::json::parse(read_file(file)); }

// A small chat model, which stops on another token than <|endoftext|>, and short documents to tune it on.
struct ChatModel {
  explicit ChatModel(TransformerConfig config = llama_config()) {
    config.vocab = pad_id + 1;
    export_hub_model(base, random_model(config));
    write_file(base / "tokenizer.json", Tokenizer::bytes().to_json());
    write_file(base / "tokenizer_config.json", R"({"tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<|endoftext|>", "eos_token": "<|im_end|>", "padding_side": "left", "auto_map": {},
        "pad_token": {"__type": "AddedToken", "content": "<pad>"}, "chat_template": "{{ messages }}"})");
    write_file(base / "generation_config.json", R"({"eos_token_id": 257, "pad_token_id": 258, "top_k": 7})");
    nlohmann::json settings = json_in(base / "config.json");
    settings["pad_token_id"] = 258;
    write_file(base / "config.json", settings.dump());
    std::string lines;
    for (int i = 0; i < 60; ++i) lines += "{\"text\": \"yes\"}\n";
    write_file(folder / "turns.jsonl", lines);
  }

  RunConfig tuning(const fs::path& model) const {
    RunConfig config = fine_tune_config(model.string());
    config.data = folder / "turns.jsonl";
    config.steps = 1;
    config.batch = 1;
    config.window = 8;
    return config;
  }

  Run start(const std::string& name, const RunConfig& config) const {
    return {folder / name, config, {.quiet = true}};
  }

  fs::path exported(const std::string& name) const {
    export_hub_model(folder / (name + "-hf"), load_model(folder / name));
    return folder / (name + "-hf");
  }

  ScratchFolder folder;
  fs::path base = folder / "base";
};

std::set<Token> tokens_seen(const Run& run) {
  const std::vector<Token> tokens = run.task().batch(0, 0, 1).tokens.to_vector<Token>();
  return {tokens.begin(), tokens.end()};
}

}  // namespace

TEST_CASE(
    "a model's EOS and chat settings last through a fine-tune, a resume, a fork and another fine-tune") {
  const ChatModel chat;
  const auto train_on_turns = [](Run run) {
    CHECK(tokens_seen(run) == std::set<Token>{'y', 'e', 's', end_of_turn_id});
    run.train();
  };
  train_on_turns(chat.start("tuned", chat.tuning(chat.base)));
  fs::remove_all(chat.base);
  train_on_turns(Run::resume(chat.folder / "tuned", {.quiet = true}, {{"steps", "2"}}));
  RunConfig fork = fork_config(chat.folder / "tuned");
  fork.steps = 3;
  train_on_turns(chat.start("forked", fork));
  train_on_turns(chat.start("again", chat.tuning(chat.folder / "forked")));

  const fs::path out = chat.exported("again");
  const nlohmann::json tokenizer = json_in(out / "tokenizer_config.json");
  CHECK(tokenizer.at("chat_template") == "{{ messages }}");
  CHECK(tokenizer.at("eos_token") == "<|im_end|>");
  CHECK(tokenizer.at("pad_token") == "<pad>");
  CHECK(tokenizer.at("padding_side") == "left");
  CHECK_FALSE(tokenizer.contains("auto_map"));
  CHECK(json_in(out / "generation_config.json").dump() ==
        R"({"eos_token_id":257,"pad_token_id":258,"top_k":7})");
  CHECK(json_in(out / "config.json").at("pad_token_id") == 258);
  CHECK(load_hub_model(out).require_tokenizer().encode("<pad>") == std::vector<Token>{pad_id});
}

TEST_CASE("another tokenizer ends what spoke of the model's own tokens") {
  const ChatModel chat;
  RunConfig config = chat.tuning(chat.base);
  config.tokenizer = chat.base;
  CHECK(tokens_seen(chat.start("same", config)).contains(end_of_turn_id));
  config.tokenizer = "bytes";
  Run run = chat.start("bytes", config);
  CHECK(tokens_seen(run) == std::set<Token>{'y', 'e', 's', '\n'});
  run.train();
  CHECK(load_model(chat.folder / "bytes").eos.empty());
  const fs::path out = chat.exported("bytes");
  CHECK_FALSE(json_in(out / "tokenizer_config.json").contains("chat_template"));
  CHECK_FALSE(fs::exists(out / "generation_config.json"));
}

TEST_CASE("chat templates in files of their own are carried too") {
  const ChatModel chat;
  write_file(chat.base / "chat_template.jinja", "plain");
  SUBCASE("one") {
    CHECK(json_in(chat.exported("base") / "tokenizer_config.json").at("chat_template") == "plain");
  }
  SUBCASE("several") {
    fs::create_directory(chat.base / "additional_chat_templates");
    write_file(chat.base / "additional_chat_templates/tools.jinja", "with tools");
    CHECK(json_in(chat.exported("base") / "tokenizer_config.json").at("chat_template").dump() ==
          R"([{"name":"default","template":"plain"},{"name":"tools","template":"with tools"}])");
  }
}

TEST_CASE("a model opens without the added tokens that it has no row for, and may take its tokenizer's EOS") {
  const ChatModel chat;
  fs::remove(chat.base / "generation_config.json");
  write_file(chat.base / "special_tokens_map.json", R"({"mask_token": "<mask>"})");
  const LoadedModel model = load_hub_model(chat.base);
  CHECK(model.eos == std::vector<Token>{end_of_turn_id});
  CHECK_FALSE(model.require_tokenizer().find("<mask>").has_value());
  CHECK(Tokenizer::load(chat.base).find("<mask>") == pad_id + 1);
}

TEST_CASE("a fine-tune has the model's dropout unless it is given another") {
  for (TransformerConfig shape : {gpt2_config(), neox_config()}) {
    shape.dropout = 0.125;
    const ChatModel chat(shape);
    RunConfig config = chat.tuning(chat.base);
    CHECK(chat.start("inherited", config).model().config().dropout == 0.125);
    config.model.dropout = 0;
    CHECK(chat.start("given", config).model().config().dropout == 0);
  }
}

TEST_CASE("a model file keeps the syntax of the split pattern that it was trained with") {
  nlohmann::json root = nlohmann::json::parse(Tokenizer::bytes().to_json());
  root.merge_patch(nlohmann::json::parse(R"({"model": {"vocab": {"34": 256}, "merges": ["3 4"]},
      "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
          {"type": "Split", "behavior": "Isolated", "pattern": {"Regex": "\\p{N}{1,3}+"}},
          {"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}]}})"));
  const ScratchFolder folder;
  const Transformer model({.vocab = 257, .layers = 1, .d_model = 8, .d_ff = 0});
  const auto saved_and_loaded = [&](const Tokenizer& tokenizer) {
    save_model(folder / "model.h5", model, tokenizer);
    return load_model(folder / "model.h5").require_tokenizer();
  };
  CHECK(saved_and_loaded(Tokenizer::from_json(root.dump())).encode("1234") ==
        std::vector<Token>{'1', '2', 256});

  Hdf5Writer unmarked(folder / "unmarked.h5");
  unmarked.set_attribute("format_version", format_version);
  unmarked.write_text("config", to_json(RunConfig{.model = model.config()}));
  unmarked.write_text("tokenizer", root.dump());
  for (const NamedTensor& named : model.named_parameters())
    unmarked.write("parameters/" + named.name, named.tensor);
  unmarked.commit();
  const Tokenizer perl = load_model(folder / "unmarked.h5").require_tokenizer();
  CHECK(perl.encode("1234") == std::vector<Token>{'1', '2', '3', '4'});
  CHECK(saved_and_loaded(perl).encode("1234") == perl.encode("1234"));
}
