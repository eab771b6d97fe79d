#include <headlight/train/task.h>

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/train/detail/rebuilt_task.h>
#include <headlight/train/run/detail/stored_rows.h>

#include <fmt/format.h>

namespace headlight {

Task make_task(const RunConfig& config, const std::optional<Tokenizer>& tokenizer,
               const std::vector<Token>& eos) {
  return detail::task_in_tokens_of(config, {.tokenizer = tokenizer, .eos = eos});
}

Task training_task(const LoadedModel& model) {
  // A file of examples may be large, and is not needed.
  if (model.run && model.run->task == "examples") {
    if (std::optional<Task> stored = detail::stored_task(model)) return *stored;
  }
  try {
    return detail::rebuilt_task(model);
  } catch (const InputError&) {
    if (std::optional<Task> stored = detail::stored_task(model)) return *stored;
    throw;
  }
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
  if (model.run && task.fingerprint != model.data_fingerprint)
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
