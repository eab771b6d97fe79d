#include <headlight/models/settings.h>
#include <headlight/train/task.h>

#include "data/archives.h"
#include "runs.h"

namespace headlight::testing {
namespace {

// The same 150 documents as `header` and a row each. `row` gets the number, and the text with its quotes
// escaped.
template <class Row>
std::string documents_as(std::string header, const std::string& quote, const std::string& line_end, Row row,
                         const std::string& accents = "café €") {
  for (int i = 0; i < 150; ++i) {
    std::string text = " Item " + std::to_string(i * i) + ", from the " + accents + "; it is ";
    text.append(quote).append("fine").append(quote).append(i % 3 == 0 ? line_end + "and long" : "");
    header += row(std::to_string(i), text);
  }
  return header;
}

std::string documents_as_table(const std::string& separator, const std::string& accents = "café €") {
  const auto row = [&](const std::string& id, const std::string& text) {
    return id + separator + '"' + text + "\"\r\n";
  };
  return documents_as("ID" + separator + "Text\r\n", "\"\"", "\n", row, accents);
}

RunConfig two_steps_on(const fs::path& data) {
  RunConfig config = tiny_config();
  config.task = "text";
  config.data = data.string();
  config.model.vocab = 0;
  config.steps = 2;
  return config;
}

TEST_CASE("the same documents give the same weights in every format") {
  const ScratchFolder scratch;
  const auto train_on = [&](const std::string& name, const std::string& bytes,
                            const std::string& encoding = "") {
    write_file(scratch / name, bytes);
    RunConfig config = two_steps_on(scratch / name);
    config.encoding = encoding;
    train_quietly(scratch / (name + "-run"), config);
    return load_model(scratch / (name + "-run"));
  };
  const std::string records =
      documents_as("", "\\\"", "\\n", [](const std::string& id, const std::string& text) {
        return "{\"id\": " + id + ", \"text\": \"" + text + "\"}\n";
      });
  const LoadedModel expected = train_on("d.jsonl", records);
  const auto is_expected = [&](const LoadedModel& model) {
    return training_task(model).info().fingerprint == expected.data_fingerprint &&
           same_weights(*model.transformer, *expected.transformer);
  };
  CHECK(is_expected(train_on("commas.csv", documents_as_table(","))));
  CHECK(is_expected(train_on("semicolons.csv", "\xEF\xBB\xBF" + documents_as_table(";"))));
  CHECK(is_expected(train_on("d.tsv", documents_as_table("\t"))));
  CHECK(is_expected(train_on("windows.csv", documents_as_table(";", "caf\xE9 \x80"), "Windows-1252")));
  CHECK(is_expected(train_on("d.jsonl.gz", packed(records, "gzip"))));
  CHECK(is_expected(train_on("d.csv.zst", packed(documents_as_table(","), "zstd"))));
  CHECK(is_expected(train_on("d.tsv.xz", packed(documents_as_table("\t"), "xz"))));
  CHECK_FALSE(is_expected(train_on("raw.txt", documents_as_table(","))));
}

TEST_CASE("a run resumes within its own data, and on a file whose name is not UTF-8") {
  const ScratchFolder scratch;
  fs::create_directory(scratch / "c");
  const fs::path file = scratch / "c/caf\xE9.csv";
  write_file(file, documents_as_table(","));
  for (const auto& [data, run] : {std::pair(scratch / "c", scratch / "c/run"),
                                  {scratch / "c", scratch / "c"},
                                  {file, scratch / "run"}}) {
    train_quietly(run, two_steps_on(data));
    CHECK(Run::resume(run, {.quiet = true}, {{"steps", "3"}}).train().step == 3);
  }
}

TEST_CASE("a run under the first data rules keeps its tokens when resumed or forked, even from a copy") {
  const ScratchFolder scratch;
  for (const char* name : {"d.csv", "copy.csv"}) write_file(scratch / name, documents_as_table(","));
  write_file(scratch / "other.csv", documents_as_table(";"));
  RunConfig config = two_steps_on(scratch / "d.csv");
  config.data_rules = 1;
  config.tokenizer = "bytes";
  train_quietly(scratch / "run", config);
  const std::string raw_text = load_model(scratch / "run").data_fingerprint;
  CHECK(Run::resume(scratch / "run", {}, {{"data", scratch / "copy.csv"}}).task().info().fingerprint ==
        raw_text);

  const auto forked = [&](const std::vector<SettingChange>& changes) {
    RunConfig fork = fork_config(scratch / "run");
    fork.steps = 4;
    apply_changes(fork, changes);
    return Run(scratch / "fork", fork, {.overwrite = true}).task().info().fingerprint;
  };
  config.data_rules = 2;
  const std::string column = make_task(config).info().fingerprint;
  CHECK(column != raw_text);
  CHECK(forked({}) == raw_text);
  CHECK(forked({{"data", scratch / "copy.csv"}}) == raw_text);
  CHECK(forked({{"data", scratch / "other.csv"}}) == column);
  CHECK(forked({{"data_rules", "2"}}) == column);
}

}  // namespace
}  // namespace headlight::testing
