// The pieces of a terminal's text around its tables: titles, numbers, tokens, bars and shades.
#pragma once

#include <headlight/report/table.h>

namespace headlight::detail {

std::string heading(const std::string& title, const std::string& detail, const DisplayOptions& options);
std::string wrapped(const std::string& text, const DisplayOptions& options);  // with a last line end

std::string decimal(std::optional<double> value);  // "0.98", or "-" if there is none
std::string signed_decimal(double value);
std::string percent_right(double accuracy);  // "99.2%"; rounded down, so 100 only without a mistake
std::string runs_of(std::size_t some, std::size_t all);               // "2 of 5 runs"
std::string token_label(Token token, const DisplayOptions& options);  // printable and short
std::string bar(double share);
std::string shade(double share);  // one column wide
std::string shade_legend();
std::string position_ruler(Index cells, Index cell_width, Index positions_per_cell);

}  // namespace headlight::detail
