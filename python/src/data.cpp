// Tokenizers, batches and tasks.
#include "callbacks.h"
#include "host.h"

#include <headlight/data/examples.h>
#include <headlight/data/hdf5.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight::python {
namespace {

void bind_tokenizer(nb::module_& core) {
  const auto flat = [](TensorLike given) {
    const Tensor tokens = given;
    if (tokens.count() > 0 && tokens.dtype() != DType::i32) throw InputError("tokens must be integers");
    return tokens.to_vector<Token>();
  };
  nb::class_<Tokenizer>(core, "Tokenizer", "Turns text into tokens and back.")
      .def_static(
          "characters", [](const std::string& text) { return Tokenizer::characters(text); }, "text"_a,
          "The characters of a text, in sorted order.")
      .def_static("bytes", &Tokenizer::bytes, "Token i is byte i.")
      .def_static("words", &Tokenizer::words, "words"_a, "These words, numbered as listed.")
      .def_static("load", &Tokenizer::load, "path"_a, "From a tokenizer.json, or a folder that has one.")
      .def(
          "encode", [](const Tokenizer& self, const std::string& text) { return self.encode(text); },
          "text"_a, "The tokens of a text, with no BOS.")
      .def(
          "decode", [flat](const Tokenizer& self, TensorLike tokens) { return self.decode(flat(tokens)); },
          "tokens"_a, "The text of tokens.")
      .def("display", &Tokenizer::display, "token"_a,
           "One token as a label, with control characters as escapes.")
      .def("__len__", &Tokenizer::size)
      .def("__repr__",
           [](const Tokenizer& self) { return fmt::format("<Tokenizer of {} tokens>", self.size()); });
}

void bind_batch(nb::module_& core) {
  nb::class_<Batch> batch(
      core, "Batch", "Rows of a task. Its tokens, targets, answers and padding are i32 [row, position].");
  batch
      .def(
          "__init__",
          [](Batch* self, TensorLike tokens, const MaybeTensor& padding) {
            new (self) Batch{.tokens = tokens, .padding = or_undefined(padding)};
          },
          "tokens"_a, "padding"_a = nb::none())
      .def_prop_ro("tokens", [](const Batch& self) { return self.tokens; })
      .def_prop_ro(
          "padding", [](const Batch& self) { return or_none(self.padding); },
          "0 where there is no token; None if no row is padded.")
      .def_prop_ro(
          "extras", [](const Batch& self) { return by_name(self.extras); },
          "The task's other tensors, as [row, ...].")
      .def("__repr__",
           [](const Batch& self) { return "<Batch of tokens " + to_string(self.tokens.shape()) + ">"; });
  const auto of_task = [&](const char* name, Tensor Batch::*member, const char* help) {
    batch.def_prop_ro(
        name,
        [name, member](const Batch& self) {
          if (!(self.*member).defined()) throw InputError(fmt::format("only a task's batch has {}", name));
          return self.*member;
        },
        help);
  };
  of_task("targets", &Batch::targets, "What the loss counts, and -1 elsewhere.");
  of_task("answers", &Batch::answers, "What accuracy counts, and -1 elsewhere.");
}

template <Element T>
void copy_into(std::span<T> place, const Tensor& values) {
  if (values.count() != std::ssize(place)) throw InputError("a task's rows must all have the same shapes");
  std::ranges::copy(values.to_vector<T>(), place.begin());
}

// draw(seed) gives the tokens, the targets, `answerable`, `present`, and then the extras.
void fill_row(const Callable& draw, Random& random, const Sequence& row) {
  const auto parts =
      draw.with([&](const nb::object& function) { return to_tensors(function(random.bits())); });
  std::size_t next = 0;
  for (const auto list : {row.tokens, row.targets, row.answerable, row.present})
    copy_into(list, parts.at(next++));
  for (const auto& [name, all] : row.batch->extras) {
    all.dtype() == DType::i32 ? copy_into(row.extra<Token>(name), parts.at(next++))
                              : copy_into(row.extra<float>(name), parts.at(next++));
  }
}

Task drawn_task(nb::handle draw, const std::string& name, Index vocabulary, Index context,
                std::optional<Token> bos, const std::optional<Tokenizer>& tokenizer, Index validation_rows,
                const nb::dict& extras) {
  TaskInfo info{name, vocabulary, context, bos, tokenizer, validation_rows};
  for (const auto& [key, first] : to_named(extras))
    info.extras.push_back({key, first.shape(), first.dtype() == DType::i32 ? DType::i32 : DType::f32});
  return {info, [draw = Callable::weak(draw)](Random& random, Sequence row) { fill_row(draw, random, row); }};
}

Task task_of_file(nb::handle watcher, const std::filesystem::path& file, double validation_share,
                  Index vocabulary, std::optional<bool> by_words) {
  ExampleOptions options{.validation_share = validation_share, .vocabulary = vocabulary};
  if (by_words) options.split = *by_words ? ExampleLayout::Split::words : ExampleLayout::Split::characters;
  const LongCall call(watcher);
  return examples_task(file, options);
}

void write_tensors(const std::filesystem::path& file, const nb::dict& tensors) {
  const std::vector<NamedTensor> named = to_named(tensors);
  const WithoutGil released;
  Hdf5Writer writer(file);
  for (const auto& [name, tensor] : named) writer.write(name, tensor);
  writer.commit();
}

}  // namespace

void bind_data(nb::module_& core) {
  bind_tokenizer(core);
  bind_batch(core);
  nb::class_<Task>(core, "Task")
      .def("batch", &Task::batch)
      .def("validation", &Task::validation)
      .def_prop_ro("name", [](const Task& self) { return self.info().name; })
      .def_prop_ro("vocab", [](const Task& self) { return self.info().vocabulary; })
      .def_prop_ro("context", [](const Task& self) { return self.info().context; })
      .def_prop_ro("bos", [](const Task& self) { return self.info().bos; })
      .def_prop_ro("tokenizer", [](const Task& self) { return self.info().tokenizer; })
      .def_prop_ro("validation_rows", [](const Task& self) { return self.info().validation_rows; })
      .def_prop_ro("has_examples", [](const Task& self) { return self.info().examples != nullptr; });
  core.def("drawn_task", drawn_task, "draw"_a, "name"_a, "vocab"_a, "context"_a, "bos"_a.none(),
           "tokenizer"_a.none(), "validation_rows"_a, "extras"_a);
  core.def("examples_task", task_of_file, "watcher"_a, "file"_a, "validation_share"_a, "vocab"_a,
           "by_words"_a.none());
  core.def("write_tensors", write_tensors);
}

}  // namespace headlight::python
