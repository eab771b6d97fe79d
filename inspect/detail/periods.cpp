#include <headlight/inspect/detail/periods.h>

#include <algorithm>

namespace headlight::detail {
namespace {

constexpr double least_part = 0.1;  // of the role's queries

struct OpenQuery {
  RoleKeys* row = nullptr;
  Index position = 0;
};

// The distance at which most of the queries have a key, and how many do.
std::pair<Index, Index> commonest_distance(const std::vector<OpenQuery>& queries, Index length) {
  std::vector<Index> counts(2 * length);  // a key may also lie ahead
  for (const OpenQuery& query : queries)
    query.row->visit_keys(query.position, [&](Index key) { ++counts[length + query.position - key]; });
  const auto most = std::ranges::max_element(counts);
  return {most - counts.begin() - length, *most};
}

// How many queries a head would serve that has one key for each position, whatever the row.
Index served_by_position(const std::vector<RoleKeys*>& rows, Index length) {
  Index served = 0;
  std::vector<Index> counts;
  for (Index position = 0; position < length; ++position) {
    counts.assign(length, 0);
    for (const RoleKeys* row : rows) row->visit_keys(position, [&](Index key) { ++counts[key]; });
    served += std::ranges::max(counts);
  }
  return served;
}

}  // namespace

Periods split_by_period(const std::vector<RoleKeys*>& rows) {
  std::vector<OpenQuery> open;
  Index length = 0;
  for (RoleKeys* row : rows) {
    length = std::max(length, row->length());
    for (Index position = 0; position < row->length(); ++position) {
      if (row->chance(position) > 0) open.push_back({row, position});
    }
  }
  if (open.empty()) return {};
  const double least = least_part * static_cast<double>(open.size());
  const double nearly_all = static_cast<double>(open.size()) - least;

  Periods periods;
  const auto close_part = [&](const auto& belongs) {
    Tally chance;
    std::erase_if(open, [&](const OpenQuery& query) {
      if (!belongs(query)) return false;
      query.row->set_part(query.position, static_cast<int>(periods.chances.size()));
      chance.add_query(query.row->chance(query.position));
      return true;
    });
    periods.chances.push_back(chance.mean().value_or(0));
  };
  while (true) {
    const auto [distance, count] = commonest_distance(open, length);
    if (count < least) break;
    periods.follow_from_place |= count > nearly_all;
    close_part([key_distance = distance](const OpenQuery& query) {
      return query.row->has_key(query.position, query.position - key_distance);
    });
  }
  if (std::ssize(open) >= least) close_part([](const OpenQuery&) { return true; });

  // In a few rows, or in rows of different lengths, each position has a key of its own by accident.
  constexpr std::size_t enough_rows = 8;
  if (rows.size() >= enough_rows &&
      std::ranges::all_of(rows, [&](const RoleKeys* row) { return row->length() == length; })) {
    periods.follow_from_place |= served_by_position(rows, length) > nearly_all;
  }
  return periods;
}

}  // namespace headlight::detail
