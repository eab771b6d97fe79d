#include "support.h"

#include <headlight/train/log.h>

void headlight::fuzz::read(std::string_view input) {
  for (const LogLine& line : parse_log(input)) {
    const std::vector<LogLine> again = parse_log(to_json(line) + "\n");
    expect(again.size() == 1 && again[0].step == line.step, "a line that was read can be written and read");
  }
}
