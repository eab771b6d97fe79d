// A model learns to name the last vowel so far. No built-in rule knows what a vowel is, so its head is
// unexplained until the search is given that condition.
// own_condition [SEED]
#include <headlight/autograd/ops.h>
#include <headlight/report/rule_text.h>
#include <headlight/train/run.h>

#include <cstdlib>
#include <iostream>

using namespace headlight;

constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";

bool is_vowel(Token token) {
  return std::string_view("aeiou").find(letters[token]) != std::string_view::npos;
}

void draw_row(Random& random, Sequence row) {
  Token last_vowel = ignored_target;
  for (std::size_t i = 0; i < row.tokens.size(); ++i) {
    row.tokens[i] = static_cast<Token>(random.below(letters.size()));
    if (is_vowel(row.tokens[i])) last_vowel = row.tokens[i];
    row.targets[i] = last_vowel;
  }
}

int main(int argc, char** argv) {
  const Task task(
      {.name = "last vowel", .vocabulary = 26, .context = 16, .tokenizer = Tokenizer::characters(letters)},
      draw_row);
  const KeyCondition vowel{"that is a vowel",
                           [](auto tokens, Index, Index key) { return is_vowel(tokens[key]); }};

  const RunConfig config{
      .model = {.layers = 1, .d_model = 32, .heads = 1, .d_ff = 0, .positions = Positions::learned},
      .seed = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0,
      .steps = 600};
  Run run("runs/own_condition", config,
          {.task = task, .overwrite = true, .quiet = true, .conditions = {vowel}});
  const RuleAccount with = run.train().analysis.rules.value();
  const RuleAccount without = find_rules(run.model(), validation_probe(task));

  std::cout << "With the built-in conditions:\n"
            << rules_table(without) << "\nWith ours:\n"
            << rules_table(with);
  return with.heads[0].explained() && !without.heads[0].explained() ? 0 : 1;
}
