#include "analysis_flags.h"

#include <headlight/data/tasks.h>
#include <headlight/data/text.h>
#include <headlight/report/terminal.h>
#include <headlight/train/task.h>

#include <fmt/format.h>

namespace headlight::cli {
namespace {

Task task_in_vocabulary(const std::filesystem::path& file, FileOptions options, Index vocabulary) {
  // Without the model's own tokenizer, a text's characters would be given unrelated ids.
  if (!options.tokenizer) {
    Task task = file_task(file, options);
    if (task.info().tokenizer)
      throw InputError("this model has no tokenizer, so --data must hold token ids, not text");
    if (task.info().vocabulary <= vocabulary) return task;
  }
  options.vocabulary = vocabulary;
  return file_task(file, options);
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
  flags.add("--encoding NAME", encoding, "Of --data, such as windows-1252 (default: UTF-8 or UTF-16)");
}

void DataFlags::check() const {
  if (!file && (context || !field.empty() || !encoding.empty()))
    throw InputError("--context, --field and --encoding need --data");
}

Task DataFlags::task(const LoadedModel& model) const {
  const TransformerConfig& config = model.config();
  const Index window = context.value_or(config.context);
  if (window < 1 || window > config.context) {
    throw InputError(fmt::format("--context must be from 1 to the model's context of {}", config.context));
  }
  const FileOptions options{.context = window,
                            .tokenizer = model.tokenizer,
                            .validation_share = 1,
                            .field = field,
                            .encoding = encoding,
                            .eos = model.eos};
  Task task = task_in_vocabulary(file.value_or(""), options, config.vocab);
  send_task_notes(task.info());
  return task;
}

DisplayOptions display_options(const LoadedModel& model) {
  DisplayOptions options{.color = color_wanted(stdout), .width = terminal_width(stdout)};
  if (model.tokenizer) {
    options.token_text = [tokenizer = *model.tokenizer](Token token) { return tokenizer.display(token); };
  }
  return options;
}

}  // namespace headlight::cli
