#include <headlight/models/settings.h>
#include <headlight/train/log.h>

#include "runs.h"

namespace headlight::testing {
namespace {

std::string another_value(const Setting& setting) {
  if (setting.kind == Setting::Kind::integer) return "4321";
  if (setting.kind == Setting::Kind::real) return "0.30000000000000004";
  const std::string& choices = setting.placeholder;
  if (!contains(choices, "|")) return "a \"quoted\" \\ näme\n";
  const std::string first = choices.substr(0, choices.find('|'));
  return setting.get() != first ? first : choices.substr(choices.rfind('|') + 1);
}

TEST_CASE("every setting survives config.json, and changes nothing else") {
  RunConfig defaults;
  for (const Setting& setting : settings_of(defaults)) {
    CAPTURE(setting.key);
    RunConfig changed;
    set_setting(changed, setting.key, another_value(setting));
    CHECK(differences(defaults, changed).size() == 1);
    CHECK(parse_config(to_json(changed)) == changed);
  }
}

TEST_CASE("every preset is valid, and its config.json replaces any other preset") {
  for (const std::string& name : preset_names()) {
    CAPTURE(name);
    CHECK_NOTHROW(preset(name).validate());
    CHECK(parse_config(to_json(preset(name)), preset("char-fast")) == preset(name));
  }
  CHECK(refuses([] { preset("chars"); }, {"chars", "char-fast"}));
}

TEST_CASE("a partial config keeps the rest of its base") {
  RunConfig expected = preset("char");
  expected.steps = 1000;
  expected.model.d_model = 32;
  expected.lr = 1;
  CHECK(parse_config(R"({"steps": 1e3, "d-model": 32, "lr": 1})", preset("char")) == expected);

  const ScratchFolder scratch;
  write_file(scratch / "windows.json",
             "\xef\xbb\xbf{\r\n\"steps\": 1000.0,\r\n\"d_model\": 32, \"lr\": 1}\r\n");
  CHECK(read_config(scratch / "windows.json", preset("char")) == expected);
}

TEST_CASE("values are taken as people type them") {
  RunConfig typed;
  apply_changes(typed, {{"steps", "2.5e3"},
                        {"seed", "1E2"},
                        {"batch", "8.0"},
                        {"optimizer", "SGD"},
                        {"layout", "Post-Norm"},
                        {"tied", "True"},
                        {"task", "Text"},
                        {"tokenizer", "Bytes"}});
  CHECK(typed == parse_config(R"({"steps": 2500, "seed": 100, "batch": 8, "optimizer": "sgd", "vocab": 0,
      "layout": "post_norm", "tied": true, "task": "text", "tokenizer": "bytes"})"));
  for (const char* value : {"1e-1", "1.000", "1e", "nan"})
    CHECK(refuses([&] { set_setting(typed, "steps", value); }, {"whole number", value}));
  CHECK(refuses([&] { set_setting(typed, "steps", "1e17"); }, {"out of range"}));
  CHECK(refuses([&] { set_setting(typed, "seed", "-1e3"); }, {"at least 0"}));
}

TEST_CASE("a path that is not UTF-8 survives config.json, unless it is edited there") {
  const RunConfig config{.task = "text", .data = "/caf\xE9.txt"};
  std::string json = to_json(config);
  CHECK(parse_config(json) == config);
  json.replace(json.find("/caf"), 4, "/tea");
  CHECK(parse_config(json).data == "/tea\uFFFD.txt");
  CHECK(refuses([] { parse_config(R"({"data_bytes": [256]})"); }, {"data_bytes", "list of bytes"}));
}

TEST_CASE("a text run stored without data_rules keeps the first ones, until its data changes") {
  const RunConfig stored = parse_config(R"({"format_version": 1, "task": "text", "data": "a.csv"})");
  CHECK(stored.data_rules == 1);
  CHECK(parse_config(to_json(stored)) == stored);
  CHECK(parse_config(R"({"task": "text", "data": "a.csv"})").data_rules == 2);
  CHECK(parse_config(R"({"format_version": 1, "task": "induction"})") == RunConfig());
  const auto rules_after = [&](const std::vector<SettingChange>& changes) {
    RunConfig config = stored;
    apply_changes(config, changes);
    return config.data_rules;
  };
  CHECK(rules_after({{"lr", "1"}, {"data", "a.csv"}}) == 1);
  CHECK(rules_after({{"data", "b.csv"}}) == 2);
  CHECK(rules_after({{"field", "text"}}) == 2);
  CHECK(rules_after({{"data_rules", "1"}, {"data", "b.csv"}}) == 1);
}

TEST_CASE("a bad config is refused by name") {
  const auto refused = [](const std::string& json, std::initializer_list<std::string> words) {
    return refuses([&] { parse_config(json).validate(); }, words);
  };
  CHECK(refused(R"({"layer": 3})", {"\"layer\"", "did you mean layers"}));
  CHECK(refused(R"({"layers": "3"})", {"layers", "number"}));
  CHECK(refused(R"({"layers": 2.5})", {"layers", "whole number"}));
  CHECK(refused(R"({"seed": -1})", {"seed", "at least 0"}));
  CHECK(refused(R"({"steps": 1e30})", {"steps"}));
  CHECK(refused(R"({"tied": 1})", {"tied", "true or false"}));
  CHECK(refused(R"({"optimizer": "lion"})", {"optimizer", "adamw|adam|sgd|muon"}));
  CHECK(refused(R"({"heads": 3})", {"3 heads", "64"}));
  CHECK(refused(R"({"lr": -1})", {"lr"}));
  CHECK(refused(R"({"window": 65})", {"window"}));
  CHECK(refused(R"({"lr": 1, "lr": 2})", {"lr"}));
  CHECK(refused(R"({"format_version": 2, "new_key": 1})", {"format_version 2", "upgrade"}));
  CHECK(refused("[]", {"object"}));
  CHECK(refused(std::string(100'000, '['), {}));
}

TEST_CASE("a log reads back, whatever its line ends, without its unfinished last line") {
  const std::vector<LogLine> lines = parse_log(
      "\xef\xbb\xbf{\"step\":0,\"loss\":4.5}\r\n\r\n"
      "{\"step\":7,\"loss\":0.25,\"val_loss\":0.5,\"later_key\":[]}\n{\"step\":8,\"lo");
  REQUIRE(lines.size() == 2);
  CHECK(lines[0].loss == 4.5);
  CHECK_FALSE(lines[0].val_loss);
  CHECK(lines[1].step == 7);
  CHECK(lines[1].val_loss == 0.5);
}

TEST_CASE("a bad log line is refused by number") {
  for (const std::string bad :
       {"{", "[]", R"({"step":2})", R"({"step":1,"loss":1})", R"({"step":2.5,"loss":1})",
        R"({"step":2,"loss":"low"})", R"({"step":2,"loss":1,"heads":7})"}) {
    CAPTURE(bad);
    CHECK(refuses([&] { parse_log("{\"step\":1,\"loss\":1}\n" + bad + "\n"); }, {"line 2"}));
  }
}

TEST_CASE("a long history is thinned, and still has the exact step of an emergence") {
  const ScratchFolder scratch;
  std::string log;
  for (Index step = 0; step < 1000; ++step) {
    const HeadScores head{.label = step < 777 ? "none" : "shift",
                          .scores = {{.role = "shift", .value = 0.5}}};
    log += to_json(LogLine{.step = step, .loss = 1, .val_loss = 1, .heads = {head}}) + '\n';
  }
  write_file(scratch / "log.jsonl", log);
  const TrainingHistory history = read_history(scratch.path());
  CHECK(history.loss.size() == 1000);
  CHECK(history.probes.size() < 320);
  CHECK(history.probes.back().step == 999);
  CHECK(emergence_step(history.probes, "shift") == 777);
}

}  // namespace
}  // namespace headlight::testing
