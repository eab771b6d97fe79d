// What a page opens with once the rules have been tested: what the model does, and how its heads do it.
#pragma once

#include <headlight/report/detail/page.h>
#include <headlight/report/detail/rule_gallery.h>

namespace headlight::detail {

std::optional<Finding> rule_finding(const Analysis& analysis, const RuleGallery& gallery,
                                    const ReportOptions& options);

}  // namespace headlight::detail
