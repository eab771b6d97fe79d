// Loads a model and prints the token 1 with its likeliest continuation.
#include <headlight/models/generate.h>
#include <headlight/models/model_file.h>

#include <iostream>

int main(int argc, char** argv) {
  using namespace headlight;
  if (argc != 2) return 2;
  const LoadedModel model = load_model(argv[1]);
  const GenerateOptions greedy{.max_tokens = 8, .sampling = {.temperature = 0}, .stop_tokens = model.eos};
  std::cout << 1;
  for (const Token token : generate(model.module(), model.config(), {1}, greedy)) std::cout << ',' << token;
  std::cout << '\n';
}
