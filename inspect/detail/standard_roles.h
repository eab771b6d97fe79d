// The roles that every head is scored for, each with its rule.
#pragma once

#include <headlight/inspect/scores.h>

#include <array>

namespace headlight::detail {

// Earlier queries have too few keys to tell one role from another.
constexpr Index first_scored_query = 2;

// In a shorter row, the previous token, the first and a repeated one are too often the same key.
constexpr Index shortest_telling_row = 6;

constexpr const char* fixed_offset_role = "fixed_offset";

// An induction head matches a query's token with the token before a key. Shift heads bring the one and
// current heads often the other; duplicate heads bring the place where the query's token stood.
constexpr std::array<const char*, 3> feeder_roles = {"shift", "duplicate", "current"};

// A role, or a figure that is measured like one.
struct Measure {
  Role role;
  bool counts_learned_sink = false;                     // wherever it would count the first key
  std::optional<double> HeadScores::*figure = nullptr;  // where its value goes, if it is no score

  enum class Kind {
    place,    // a standard role whose keys do not depend on the tokens
    repeat,   // one whose keys lie a period back
    own,      // a user's role
    entropy,  // these two have no looks_at
    offset,
  };
  Kind kind = Kind::place;
};

// The standard ones and then the user's, whose names it checks. `idle` is a probe in which nothing repeats.
std::vector<Measure> measures_for(const std::vector<Role>& own, const Probe& idle = {});

Role syntactic_role();  // scored on dependencies, so it has no function

Role::Rule standard_rule(std::string_view role);  // the default rule for any other name

// 0 at chance, and 1 for a full score.
double share_of_room(double value, double chance);

bool is_high_enough(const Role::Rule& rule, double value, double chance);  // whatever its interval

bool came_before(std::span<const Token> tokens, Index query);

}  // namespace headlight::detail
