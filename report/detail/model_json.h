// What every page about one model carries: ModelData in web/types.js.
#pragma once

#include <headlight/report/report.h>

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace headlight::detail {

// `tokens_name` is what the page calls ReportOptions::tokens.
nlohmann::json model_json(const ModelView& model, const Analysis& analysis, const ReportOptions& options,
                          const std::string& tokens_name);

std::string token_text(Token token, const ReportOptions& options);

}  // namespace headlight::detail
