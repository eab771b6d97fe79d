#include <headlight/train/task.h>

#include <headlight/autograd/host.h>
#include <headlight/data/tasks.h>
#include <headlight/data/text.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/models/hub/hub.h>

#include <fmt/format.h>

namespace headlight {
namespace {

std::optional<Tokenizer> named_tokenizer(const std::string& name) {
  if (name.empty() || name == "characters") return std::nullopt;
  if (name == "bytes") return Tokenizer::bytes();
  if (detail::is_present(name)) return Tokenizer::load(name);
  try {
    return Tokenizer::load(find_hub_model(name));
  } catch (const InputError& error) {
    throw InputError(
        std::string("a tokenizer is characters, bytes, a tokenizer.json or a model: ") + error.what(),
        "tokenizer");
  }
}

Task text_task(const RunConfig& config, const std::optional<Tokenizer>& tokenizer,
               const std::vector<Token>& eos) {
  if (config.data.empty())
    throw InputError("training on text needs data: give " + spelled("data", "FILE"), "data");
  return file_task(config.data, {.context = config.row_length(),
                                 .tokenizer = tokenizer ? tokenizer : named_tokenizer(config.tokenizer),
                                 .vocabulary = config.model.vocab,
                                 .validation_share = config.validation_share,
                                 .field = config.field,
                                 .encoding = config.encoding,
                                 .eos = eos,
                                 .rules = config.data_rules});
}

}  // namespace

Task make_task(const RunConfig& config, const std::optional<Tokenizer>& tokenizer,
               const std::vector<Token>& eos) {
  if (config.task == "text") return text_task(config, tokenizer, eos);
  if (config.task != "induction" && config.task != "grammar" && config.task != "markov") {
    throw InputError(
        "the task " + excerpt(config.task) +
            " is none of induction, grammar, markov and text; only a program that defines it can run it",
        "task");
  }
  if (!config.data.empty() || !config.tokenizer.empty()) {
    throw InputError("the task " + config.task +
                         " makes its own data; to train on a file, use the preset char or add " +
                         spelled("task", "text"),
                     "task");
  }
  const Index vocab = config.model.vocab;
  const Index context = config.row_length();
  if (config.task == "grammar") return grammar_task({context});
  if (config.task == "markov") return markov_task({vocab > 0 ? vocab : MarkovOptions().states, context});
  return induction_task({vocab > 0 ? vocab : InductionOptions().vocabulary, context});
}

Task training_task(const LoadedModel& model) {
  if (!model.run) {
    throw InputError(fmt::format("this model's file names no task, so it has no validation data; give {}, or "
                                 "use `{}`, which has a probe of its own",
                                 spelled("data", "FILE"), spelled_command("inspect")),
                     "data");
  }
  const RunConfig& config = *model.run;
  const auto refusal = [&](const std::string& problem) {
    return InputError("the run's data, " + (config.data.empty() ? "the task " + config.task : config.data) +
                          ", " + problem + "; restore it, or point the run at a copy with `" +
                          spelled_command("train", {{"resume", "DIR"}, {"data", "FILE"}}) + "`",
                      "data");
  };
  const auto changed = [&](const std::string& sign) {
    return refusal("is not what it was trained on (" + sign + ")");
  };
  if (!config.data.empty() && !detail::is_present(config.data)) throw refusal("is missing");
  std::optional<Task> task;
  try {
    task = make_task(config, model.tokenizer, model.eos);
  } catch (const InputError& error) {
    if (config.task != "text") throw;
    throw changed(error.what());
  }
  if (task->info().fingerprint != model.data_fingerprint) throw changed("its fingerprint has changed");
  return *task;
}

Task training_task(const LoadedModel& model, const std::optional<Task>& own) {
  if (!own) return training_task(model);
  const TaskInfo& task = own->info();
  const TransformerConfig& config = model.config();
  if (task.vocabulary > config.vocab || task.context > config.context) {
    throw InputError(
        fmt::format("this program's task, {}, has {} kinds of token in rows of {}, but the model takes only "
                    "{} in rows of {}; use a model that was trained on it",
                    excerpt(task.name), task.vocabulary, task.context, config.vocab, config.context),
        "task");
  }
  if (task.fingerprint != model.data_fingerprint)
    send_warning(
        fmt::format("this program's task, {}, is not what the model was trained on", excerpt(task.name)));
  return *own;
}

void send_task_notes(const TaskInfo& task, bool quiet) {
  for (const std::string& note : task.notes) {
    if (!quiet) send_note(note);
  }
  for (const std::string& warning : task.warnings) send_warning(warning);
}

}  // namespace headlight
