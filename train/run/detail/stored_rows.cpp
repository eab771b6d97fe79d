#include <headlight/train/run/detail/stored_rows.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/models/detail/format.h>
#include <headlight/models/detail/run_folder.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr Index most_stored_bytes = 64 << 20;

std::string extra_dataset(std::size_t i) { return fmt::format("extras/{}", i); }
std::string level_dataset(std::size_t i) { return fmt::format("loss_levels/{}", i); }

Shape with_rows(Index rows, const Shape& of_one) {
  Shape shape{rows};
  for (const Index size : of_one) shape.push_back(size);
  return shape;
}

// All of the rows, or as many as the limit allows, spread evenly.
Batch rows_to_store(const Task& task) {
  const TaskInfo& info = task.info();
  Index row_bytes = 4 * info.context * Index{sizeof(Token)};
  for (const ExtraTensor& extra : info.extras)
    row_bytes += extra.shape.count() * (extra.dtype == DType::f64 ? 8 : 4);
  const Index rows = std::max<Index>(most_stored_bytes / row_bytes, 1);
  if (info.validation_rows <= rows) return task.validation(info.validation_rows);

  const auto ids = [&] { return ones({rows, info.context}, DType::i32); };
  Batch sample{ids(), ids(), ids(), ids()};
  for (const ExtraTensor& extra : info.extras)
    sample.extras.push_back({extra.name, zeros(with_rows(rows, extra.shape), extra.dtype)});
  for (Index i = 0; i < rows; ++i) {
    const Batch row = task.validation(1, i * (info.validation_rows / rows));
    Batch place = sample.rows(i, i + 1);
    for (Tensor Batch::*const part : {&Batch::tokens, &Batch::targets, &Batch::answers, &Batch::padding}) {
      if ((row.*part).defined()) (place.*part).assign(row.*part);
    }
    for (NamedTensor& extra : place.extras) extra.tensor.assign(row.extra(extra.name));
  }
  return sample;
}

Batch read_stored_rows(const Hdf5Reader& in, const std::string& source) {
  Batch rows{in.read("tokens"), in.read("targets"), in.read("answers")};
  if (in.contains("padding")) rows.padding = in.read("padding");
  bool is_sound = rows.tokens.rank() == 2;
  for (const Tensor& part : {rows.tokens, rows.targets, rows.answers, rows.padding})
    is_sound =
        is_sound && (!part.defined() || (part.dtype() == DType::i32 && part.shape() == rows.tokens.shape()));
  for (std::size_t i = 0; is_sound && in.contains(extra_dataset(i)); ++i) {
    const Tensor extra = in.read(extra_dataset(i));
    is_sound = extra.rank() > 0 && extra.size(0) == rows.tokens.size(0);
    rows.extras.push_back({in.string_attribute("name", extra_dataset(i)), extra});
  }
  if (!is_sound) throw InputError(source + " is damaged: its datasets do not have the same rows");
  return rows;
}

void fill_from(const Batch& rows, Index index, Sequence row) {
  const auto part = [&](const Tensor& all) {
    return all.values<Token>().subspan(index * row.tokens.size(), row.tokens.size());
  };
  std::ranges::copy(part(rows.tokens), row.tokens.begin());
  std::ranges::copy(part(rows.targets), row.targets.begin());
  std::ranges::transform(part(rows.answers), row.answerable.begin(),
                         [](Token answer) { return answer != ignored_target; });
  if (rows.padding.defined()) std::ranges::copy(part(rows.padding), row.present.begin());
  for (const NamedTensor& extra : rows.extras)
    select(row.batch->extra(extra.name), 0, row.index).assign(select(extra.tensor, 0, index));
}

}  // namespace

void write_validation_rows(const std::filesystem::path& file, const Task& task) {
  const TaskInfo& info = task.info();
  if (info.validation_rows == 0) return;
  const Batch rows = rows_to_store(task);
  Hdf5Writer out(file);
  out.set_attribute("format_version", format_version);
  out.set_attribute("vocabulary", info.vocabulary);
  out.set_attribute("validation_rows", info.validation_rows);
  out.set_attribute("validation_rows_in_training", info.validation_rows_in_training);
  if (info.bos) out.set_attribute("bos", *info.bos);
  out.write_text("data_fingerprint", info.fingerprint);
  out.write("tokens", rows.tokens);
  out.write("targets", rows.targets);
  out.write("answers", rows.answers);
  if (rows.padding.defined()) out.write("padding", rows.padding);
  for (std::size_t i = 0; i < rows.extras.size(); ++i) {  // by number, since a name may hold anything
    out.write(extra_dataset(i), rows.extras[i].tensor);
    out.set_attribute("name", rows.extras[i].name, extra_dataset(i));
  }
  for (std::size_t i = 0; i < info.loss_levels.size(); ++i) {
    out.write(level_dataset(i), tensor({1}, {info.loss_levels[i].loss}, DType::f64));
    out.set_attribute("name", info.loss_levels[i].name, level_dataset(i));
  }
  out.commit();
}

std::optional<Task> stored_task(const LoadedModel& model) {
  const std::filesystem::path file = RunFolder{model.run_folder}.validation();
  if (!model.run || model.run_folder.empty() || !is_present(file)) return std::nullopt;
  const Hdf5Reader in(file);
  check_format_version(in.integer_attribute("format_version"), file.string());
  if (in.read_text("data_fingerprint") != model.data_fingerprint) return std::nullopt;

  const Batch rows = read_stored_rows(in, file.string());
  TaskInfo info{.name = model.run->task,
                .vocabulary = in.integer_attribute("vocabulary"),
                .context = rows.tokens.size(1),
                .tokenizer = model.tokenizer,
                .validation_rows = rows.tokens.size(0),
                .fingerprint = model.data_fingerprint,
                .examples = model.examples,
                .validation_rows_in_training = in.integer_attribute("validation_rows_in_training")};
  if (in.has_attribute("bos")) info.bos = static_cast<Token>(in.integer_attribute("bos"));
  for (const NamedTensor& extra : rows.extras)
    info.extras.push_back({extra.name, select(extra.tensor, 0, 0).shape(), extra.tensor.dtype()});
  for (std::size_t i = 0; in.contains(level_dataset(i)); ++i)
    info.loss_levels.push_back(
        {in.string_attribute("name", level_dataset(i)), in.read(level_dataset(i)).item()});
  if (const Index all = in.integer_attribute("validation_rows"); all > info.validation_rows) {
    send_note(fmt::format("the run kept {} of its {} validation rows, and only those are used",
                          info.validation_rows, all));
    info.validation_rows_in_training = info.validation_rows_in_training * info.validation_rows / all;
  }
  const auto no_training = [](Random& /*random*/, Sequence /*row*/) {
    throw InputError("a run keeps only its validation rows; for training rows, make its task again");
  };
  return Task(std::move(info), no_training,
              [rows](Index index, Sequence row) { fill_from(rows, index, row); });
}

}  // namespace headlight::detail
