#include <headlight/data/text.h>
#include <headlight/report/detail/finding.h>
#include <headlight/report/detail/input_table.h>
#include <headlight/report/detail/label_text.h>
#include <headlight/report/detail/text_marks.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

struct InputRow {
  std::vector<const HeadScores*> inputs;  // one head on each
  std::string role;  // the most telling that it has on any, or else the one that it comes nearest to
  double score = 0;  // its best for that role
  bool differs = false;
};

double lead_over_chance(const Score* score) {
  return score != nullptr && score->value && score->chance ? *score->value - *score->chance : 0;
}

std::string nearest_role(const std::vector<const HeadScores*>& inputs) {
  const Score* nearest = nullptr;
  for (const HeadScores* input : inputs) {
    for (const Score& score : input->scores) {
      // Some offset always leads a little.
      if (!score.offset && lead_over_chance(&score) > lead_over_chance(nearest)) nearest = &score;
    }
  }
  return nearest != nullptr ? nearest->role : "";
}

InputRow input_row(const HeadScores& head) {
  constexpr double notable_gap = 0.15;
  InputRow row{{&head}};
  for (const HeadScores& other : head.other_inputs) row.inputs.push_back(&other);
  std::vector<std::string> roles;
  for (const HeadScores* input : row.inputs) {
    for (std::string& role : input->roles()) roles.push_back(std::move(role));
  }
  std::erase(roles, "uniform");
  row.role = roles.empty() ? nearest_role(row.inputs) : by_interest(roles).front();
  for (const HeadScores* input : row.inputs) {
    const double gap = lead_over_chance(input->find(row.role)) - lead_over_chance(head.find(row.role));
    row.differs |= roles.empty() ? std::abs(gap) >= notable_gap : label_text(*input) != label_text(head);
    row.score = std::max(row.score, input->score(row.role));
  }
  return row;
}

// Each role's strongest, the most telling role first.
std::vector<InputRow> strongest_rows(std::vector<InputRow> rows, Index per_role) {
  std::vector<std::string> roles;
  roles.reserve(rows.size());
  for (const InputRow& row : rows) roles.push_back(row.role);
  std::ranges::stable_sort(rows, std::greater(), &InputRow::score);
  std::vector<InputRow> kept;
  for (const std::string& role : by_interest(std::move(roles))) {
    Index room = per_role;
    for (const InputRow& row : rows) {
      if (row.role == role && room-- > 0) kept.push_back(row);
    }
  }
  return kept;
}

// "shift 0.41", or "none (shift 0.26)" where the head lacks the row's role.
Cell input_cell(const HeadScores& head, const std::string& role) {
  std::string text = label_text(head);
  if (const Score* own = head.find(head.label)) text += " " + decimal(own->value);
  if (const Score* score = head.find(role); score != nullptr && head.label != role)
    text += fmt::format(" ({} {})", role, decimal(score->value));
  return {printable(text), head.has_role(role) ? Style::accent : Style::plain};
}

}  // namespace

std::string input_table(const std::vector<HeadScores>& heads, const DisplayOptions& options) {
  if (heads.empty() || heads.front().other_inputs.empty()) return "";
  std::vector<std::string> others;
  for (const HeadScores& other : heads.front().other_inputs) others.push_back(printable(input_of(other)));
  std::vector<InputRow> rows;
  rows.reserve(heads.size());
  for (const HeadScores& head : heads) rows.push_back(input_row(head));
  const Index differing = std::ranges::count(rows, true, &InputRow::differs);
  if (differing == 0)
    return wrapped(fmt::format("No head's role differs on {}.", fmt::join(others, " or on ")), options);
  const Head first_differing = std::ranges::find(rows, true, &InputRow::differs)->inputs.front()->head;

  if (options.rows > 0 && std::ssize(rows) > options.rows) {
    std::erase_if(rows, [](const InputRow& row) { return !row.differs; });
    if (differing > options.rows)
      rows = strongest_rows(std::move(rows), std::max<Index>(options.rows / 4, 1));
  }
  std::vector<std::string> headings = {"head", "on " + printable(input_of(heads.front()))};
  for (const std::string& other : others) headings.push_back("on " + other);
  Table table(headings);
  for (const InputRow& row : rows) {
    std::vector<Cell> cells = {to_string(row.inputs.front()->head)};
    for (const HeadScores* input : row.inputs) cells.push_back(input_cell(*input, row.role));
    table.add(std::move(cells));
  }
  const std::string who = differing == 1 ? "Head " + to_string(first_differing) + " attends"
                                         : fmt::format("{} of the heads attend", differing);
  return wrapped(fmt::format("{} otherwise on another input{}:", who,
                             std::ssize(rows) < differing ? "; these are the strongest" : ""),
                 options) +
         table.text(options);
}

}  // namespace headlight::detail
