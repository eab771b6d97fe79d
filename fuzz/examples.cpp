#include "support.h"

#include <headlight/autograd/ops.h>
#include <headlight/data/examples.h>

#include <algorithm>

// A table or JSON records of examples, and after a zero byte a prompt.
void headlight::fuzz::read(std::string_view input) {
  constexpr Index longest_row = 4096;
  constexpr Index largest_vocabulary = 4096;
  const Task task =
      examples_task(as_file("examples", take_part(input)),
                    {.validation_share = 1, .context = longest_row, .vocabulary = largest_vocabulary});
  const TaskInfo& info = task.info();
  const ExampleLayout& layout = *info.examples;
  for (Index i = 0; i < std::min<Index>(info.validation_rows, 16); ++i) {
    const Batch row = task.validation(1, i);
    std::vector<Token> answer = row.targets.to_vector<Token>();
    const auto first =
        std::ranges::find_if(answer, [](Token id) { return id != ignored_target; }) - answer.begin();
    std::erase(answer, ignored_target);
    expect(!answer.empty(), "a row has an answer");
    expect(row.tokens.values<Token>()[0] == layout.bos, "a row starts with BOS");
    expect(row.tokens.values<Token>()[first] == layout.separator, "the answer follows the separator");
    expect(layout.end ? answer.back() == layout.end : std::ssize(answer) == layout.answer_length,
           "an answer has an end token or the common length");
    expect(is_utf8(layout.decode_answer(answer, info.tokenizer)), "an answer decodes to UTF-8");
  }
  for (const std::string& note : info.notes) expect(is_utf8(note), "a note is UTF-8");
  expect(layout.prompt(input, info.tokenizer).back() == layout.separator, "a prompt ends with the separator");
}
