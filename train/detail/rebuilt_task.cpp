#include <headlight/train/detail/rebuilt_task.h>

#include <headlight/autograd/host.h>
#include <headlight/data/algorithmic.h>
#include <headlight/data/examples.h>
#include <headlight/data/tasks.h>
#include <headlight/data/text.h>
#include <headlight/models/detail/run_folder.h>
#include <headlight/models/hub/hub.h>

#include <fmt/format.h>

namespace headlight::detail {
namespace {

std::optional<Tokenizer> named_tokenizer(const std::string& name) {
  if (name.empty() || name == "characters") return std::nullopt;
  if (name == "bytes") return Tokenizer::bytes();
  if (is_present(name)) return Tokenizer::load(name);
  try {
    return Tokenizer::load(find_hub_model(name));
  } catch (const InputError& error) {
    throw InputError(
        std::string("a tokenizer is characters, bytes, words (for examples), a tokenizer.json or a model: ") +
            error.what(),
        "tokenizer");
  }
}

Task text_task(const RunConfig& config, const LoadedModel& model) {
  if (config.data.empty())
    throw InputError("training on text needs data: give " + spelled("data", "FILE"), "data");
  try {
    return file_task(config.data,
                     {.context = config.row_length(),
                      .tokenizer = model.tokenizer ? model.tokenizer : named_tokenizer(config.tokenizer),
                      .vocabulary = config.model.vocab,
                      .validation_share = config.validation_share,
                      .field = config.field,
                      .encoding = config.encoding,
                      .eos = model.eos,
                      .rules = config.data_rules});
  } catch (const InputError& error) {
    if (error.setting() != "field") throw;
    throw error.within("", ". For inputs with their answers, use the preset examples");
  }
}

Task task_of_examples(const RunConfig& config, const LoadedModel& model) {
  if (config.data.empty())
    throw InputError("training on examples needs their file: give " + spelled("data", "FILE"), "data");
  ExampleOptions options{.validation = config.validation,
                         .validation_share = config.validation_share,
                         .field = config.field,
                         .answer_field = config.answer_field,
                         .answer_from = config.answer_from,
                         .encoding = config.encoding,
                         .context = config.row_length(),
                         .vocabulary = config.model.vocab,
                         .tokenizer = model.tokenizer,
                         .bos = model.bos,
                         .eos = model.eos,
                         .layout = model.examples};
  if (config.tokenizer == "words" || config.tokenizer == "characters") {
    options.split =
        config.tokenizer == "words" ? ExampleLayout::Split::words : ExampleLayout::Split::characters;
  } else if (!options.tokenizer) {
    options.tokenizer = named_tokenizer(config.tokenizer);
  }
  try {
    return examples_task(config.data, options);
  } catch (const InputError& error) {
    if (error.setting() != "context" || config.window == 0) throw;
    throw error.within("", ", and no shorter " + spelled("window"));
  }
}

Task generated_task(const RunConfig& config) {
  const Index vocab = config.model.vocab;
  const Index context = config.row_length();
  if (config.task == "sort") return sort_task({vocab, context});
  if (config.task == "reverse") return reverse_task({vocab, context});
  if (config.task == "lookup") return lookup_task({vocab, context});
  if (config.task == "modular") {
    if (context == 1 || context == 2) throw InputError("the modular task needs a context of 3", "context");
    return modular_task({vocab > 0 ? vocab - 1 : ModularOptions().modulus, config.validation_share});
  }
  if (config.task == "grammar") return grammar_task({context});
  if (config.task == "markov") return markov_task({vocab > 0 ? vocab : MarkovOptions().states, context});
  return induction_task({vocab > 0 ? vocab : InductionOptions().vocabulary, context});
}

void check_task_name(const RunConfig& config) {
  const std::string& name = config.task;
  if (config.has_examples() || name == "text" || name == "induction" || name == "grammar" || name == "markov")
    return;
  throw InputError("the task " + excerpt(name) +
                       " is none of induction, grammar, markov, text, examples, sort, reverse, lookup and "
                       "modular; only a program that defines it can run it",
                   "task");
}

}  // namespace

Task task_in_tokens_of(const RunConfig& config, const LoadedModel& model) {
  check_task_name(config);
  if (config.task == "examples") return task_of_examples(config, model);
  if (!config.validation.empty() || !config.answer_field.empty() || config.answer_from != 0) {
    throw InputError(fmt::format("{}, {} and {} are for a file of examples; use the preset examples",
                                 spelled("validation"), spelled("answer_field"), spelled("answer_from")),
                     "task");
  }
  if (config.task == "text") return text_task(config, model);
  if (!config.data.empty() || !config.tokenizer.empty()) {
    throw InputError(
        fmt::format("the task {} makes its own data; to train on a file, use the preset {} or add {}",
                    config.task, config.has_examples() ? "examples" : "char",
                    spelled("task", config.has_examples() ? "examples" : "text")),
        "task");
  }
  return generated_task(config);
}

void check_task_is_built_in(const LoadedModel& model) {
  if (!model.run || !model.run->has_examples() || model.examples) return;
  throw InputError("the run's task, " + excerpt(model.run->task) +
                       ", is not the built-in one of that name; only a program that defines it can run it",
                   "task");
}

Task rebuilt_task(const LoadedModel& model) {
  if (!model.run) {
    throw InputError(fmt::format("this model's file names no task, so it has no validation data; give {}, or "
                                 "use `{}`, which has a probe of its own",
                                 spelled("data", "FILE"), spelled_command("inspect")),
                     "data");
  }
  check_task_is_built_in(model);
  const RunConfig& config = *model.run;
  const auto refusal = [&](const std::string& key, const std::string& data, const std::string& problem) {
    const std::string resume = spelled_command("train", {{"resume", "DIR"}, {key, "FILE"}});
    const std::string eval = spelled_command("eval", {{"data", "FILE"}});
    const bool alone = model.run_folder.empty();
    return InputError(fmt::format("the run's data, {}, {}; restore it, or {} a copy with `{}`", data, problem,
                                  alone ? "measure" : "point the run at", alone ? eval : resume),
                      key);
  };
  const auto changed = [&](const std::string& sign) {
    const std::string files = config.data + (config.validation.empty() ? "" : " with ") + config.validation;
    return refusal("data", files.empty() ? "the task " + config.task : files,
                   "is not what it was trained on (" + sign + ")");
  };
  if (!config.data.empty() && !is_present(config.data)) throw refusal("data", config.data, "is missing");
  if (!config.validation.empty() && !is_present(config.validation))
    throw refusal("validation", config.validation, "is missing");
  std::optional<Task> task;
  try {
    task = task_in_tokens_of(config, model);
  } catch (const InputError& error) {
    if (config.task != "text" && config.task != "examples") throw;
    throw changed(error.what());
  }
  if (task->info().fingerprint != model.data_fingerprint) throw changed("its fingerprint has changed");
  return *task;
}

}  // namespace headlight::detail
