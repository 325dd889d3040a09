// Reads a plan's file, and those that it uses. The server checks them, and so reports a circle or a bad path.
#pragma once

#include <string>

#include "ergo/result.h"
#include "ergo/types.h"

namespace ergo::detail {

struct PlanTexts {
    std::string source;
    UsedFiles files;
};

Result<PlanTexts> read_plan(const std::string& path);

} // namespace ergo::detail
