// What `inspect --text` and `report --text` run for a model that was trained on examples.
#pragma once

#include <headlight/models/model_file.h>

namespace headlight::cli {

// The input as a row of training: with its markers, and with `answer` or else the model's own. It says so.
// The end token is left out if `with_end` is false, so that the row's last target is the answer's last token.
Batch typed_example(const LoadedModel& model, const std::string& input,
                    std::optional<std::vector<Token>> answer, bool with_end = true);

}  // namespace headlight::cli
