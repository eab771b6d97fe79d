// Asking a model that was trained on examples, in the task's own words:
//
//   const LoadedModel model = load_model("runs/sort");
//   std::cout << generate_answer(model, example_prompt(model, "3 1 2")).text;
#pragma once

#include <headlight/data/example_layout.h>
#include <headlight/models/generate.h>
#include <headlight/models/model_file.h>

namespace headlight {

// The input, with BOS and the separator as in training. It is an InputError if the model was not trained on
// examples, or lacks a word or the room. A word that no training example had gets a warning.
std::vector<Token> example_prompt(const LoadedModel& model, std::string_view input);

struct GeneratedAnswer {
  std::vector<Token> tokens;  // without the end token
  std::string text;
  bool is_complete = false;  // false if the context or max_tokens cut it short
};

// Stops at the end token, or at the length that every answer has. It never goes past the context.
GeneratedAnswer generate_answer(const LoadedModel& model, const std::vector<Token>& prompt,
                                GenerateOptions options = {.sampling = {.temperature = 0}});

}  // namespace headlight
