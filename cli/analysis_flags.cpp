#include "analysis_flags.h"

#include <headlight/autograd/host.h>
#include <headlight/data/examples.h>
#include <headlight/data/tasks.h>
#include <headlight/data/text.h>
#include <headlight/report/terminal.h>
#include <headlight/train/task.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::cli {
namespace {

Task task_in_vocabulary(const std::filesystem::path& file, FileOptions options, Index vocabulary) {
  // Without the model's own tokenizer, a text's characters would be given unrelated ids.
  if (!options.tokenizer) {
    Task task = file_task(file, options);
    if (task.info().tokenizer) refuse("this model has no tokenizer, so --data must hold token ids, not text");
    if (task.info().vocabulary <= vocabulary) return task;
  }
  options.vocabulary = vocabulary;
  return file_task(file, options);
}

// A pretrained model that was tuned on examples can still be measured on prose.
bool expects_examples(const LoadedModel& model, const std::filesystem::path& file) {
  return model.examples &&
         !(model.examples->input == ExampleLayout::Split::tokenizer && file.extension() == ".txt");
}

Task examples_in_vocabulary(const DataFlags& flags, const LoadedModel& model, Index context) {
  const RunConfig run = model.examples && model.run ? *model.run : RunConfig();
  Task task =
      examples_task(flags.file.value_or(""),
                    {.validation_share = 1,
                     .field = flags.field.empty() ? run.field : flags.field,
                     .answer_field = flags.answer_field.empty() ? run.answer_field : flags.answer_field,
                     .answer_from = flags.answer_from.value_or(run.answer_from),
                     .encoding = flags.encoding,
                     .context = context,
                     .vocabulary = model.config().vocab,
                     .tokenizer = model.tokenizer,
                     .bos = model.bos,
                     .eos = model.eos,
                     .layout = model.examples});
  if (task.info().tokenizer && !model.tokenizer)
    refuse("this model has no tokenizer, so --data must be an array of token ids, not text");
  return task;
}

bool lies_within(const std::filesystem::path& inner, const std::filesystem::path& outer) {
  std::error_code inner_error;
  std::error_code outer_error;
  const std::filesystem::path whole = std::filesystem::canonical(inner, inner_error);
  const std::filesystem::path start = std::filesystem::canonical(outer, outer_error);
  return !inner_error && !outer_error && std::ranges::mismatch(start, whole).in1 == start.end();
}

}  // namespace

void AblationFlags::declare(Flags& flags) {
  flags.add({.name = "--ablate L.H,L.H",
             .help = "Take these heads out first; 1.* is a whole layer",
             .accept = [this](const std::string& more) { list = list ? *list + "," + more : more; },
             .repeatable = true});
  flags.add({"--ablation mean|zero", "What stands in for an ablated head (default: mean)",
             [this](const std::string& typed) {
               const std::string kind = canonical_name(typed);
               if (kind != "mean" && kind != "zero")
                 throw InputError("expected mean or zero, not " + excerpt(typed));
               zero = kind == "zero";
             }});
}

std::vector<Head> AblationFlags::heads(const ModelView& model) const {
  return list ? parse_heads(model, *list) : std::vector<Head>();
}

void DataFlags::declare(Flags& flags, const std::string& help) {
  flags.add("--data FILE", file, help);
  flags.add("--context N", context, "Cut --data into windows of N tokens (default: the model's context)");
  flags.add("--field NAME", field, "The column, JSON field or HDF5 dataset of --data");
  flags.add("--answer-field NAME", answer_field, "That of the answers, if --data holds examples");
  flags.add("--answer-from N", answer_from, "The column at which the answers of an array of examples begin");
  flags.add("--encoding NAME", encoding, "Of --data, such as windows-1252 (default: UTF-8 or UTF-16)");
}

void DataFlags::check() const {
  if (!file && (context || !field.empty() || !encoding.empty()))
    refuse("--context, --field and --encoding need --data");
  if (!file && (!answer_field.empty() || answer_from)) refuse("--answer-field and --answer-from need --data");
}

Task DataFlags::task(const LoadedModel& model) const {
  const TransformerConfig& config = model.config();
  const Index window = context.value_or(config.context);
  if (window < 1 || window > config.context) {
    refuse(fmt::format("--context must be from 1 to the model's context of {}", config.context));
  }
  const FileOptions options{.context = window,
                            .tokenizer = model.tokenizer,
                            .validation_share = 1,
                            .field = field,
                            .encoding = encoding,
                            .eos = model.eos};
  const std::filesystem::path path = file.value_or("");
  Task task = !answer_field.empty() || answer_from || expects_examples(model, path)
                  ? examples_in_vocabulary(*this, model, window)
                  : task_in_vocabulary(path, options, config.vocab);
  send_task_notes(task.info());
  if (const std::string overlap = training_overlap(model, task); !overlap.empty()) {
    send_warning(
        fmt::format("{} {}, so these figures may owe to memory; without {} they are of the run's "
                    "held-out data",
                    path.string(), overlap, spelled("data")));
  }
  return task;
}

std::string DataFlags::training_overlap(const LoadedModel& model, const Task& task) const {
  if (!model.run || !file) return "";
  // The fingerprint knows a copy too. That of examples goes on with their validation file's.
  if (model.data_fingerprint.starts_with(task.info().fingerprint) ||
      (lies_within(*file, model.run->data) && lies_within(model.run->data, *file)))
    return "is the data that the model was trained on";
  if (lies_within(model.run->data, *file)) return "includes the data that the model was trained on";
  return lies_within(*file, model.run->data) ? "is in the folder that the model was trained on" : "";
}

DisplayOptions display_options(const LoadedModel& model, const CommandCall* call) {
  DisplayOptions options;
  if (call == nullptr) options = {.color = color_wanted(stdout), .width = terminal_width(stdout)};
  if (model.tokenizer) {
    options.token_text = [tokenizer = *model.tokenizer](Token token) { return tokenizer.display(token); };
  }
  return options;
}

}  // namespace headlight::cli
