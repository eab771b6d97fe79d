#include "typed_example.h"

#include <headlight/autograd/host.h>
#include <headlight/inspect/probes.h>
#include <headlight/models/answer.h>

#include <fmt/format.h>

namespace headlight::cli {

Batch typed_example(const LoadedModel& model, const std::string& input,
                    std::optional<std::vector<Token>> answer, bool with_end) {
  const std::vector<Token> prompt = example_prompt(model, input);
  const bool is_given = answer.has_value();
  if (!answer) {
    GeneratedAnswer own = generate_answer(model, prompt);
    with_end = with_end && own.is_complete;
    if (!own.is_complete)
      send_warning("the model's answer stopped at the end of its context, and may be cut short");
    answer = std::move(own.tokens);
  } else if (answer->empty()) {
    throw InputError("the answer is empty; leave it out to take the model's own");
  }
  if (const std::optional<Token> end = model.examples->end; end && with_end) answer->push_back(*end);
  for (const Token token : *answer) sequence_probe(model.config(), {token});  // refuses one that it lacks
  Batch row = example_batch(prompt, *answer);
  if (row.tokens.size(1) > model.config().context) {
    throw InputError(
        fmt::format("with its answer the input has {} tokens, longer than the model's context of {}; "
                    "shorten it",
                    row.tokens.size(1), model.config().context));
  }
  send_note(fmt::format("the text is framed as a row, with {} answer after the arrow: {}",
                        is_given ? "the" : "the model's own",
                        display_example(prompt, *answer, model.tokenizer)));
  return row;
}

}  // namespace headlight::cli
