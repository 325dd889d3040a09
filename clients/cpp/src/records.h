// The C library's records, copied into C++'s. Each `take` also releases the memory of its record.
#pragma once

#include <ergo.h>

#include "ergo/types.h"
#include "errors.h"

namespace ergo::detail {

Decision copy(const ErgoDecision& decision);
std::vector<Decision> copy(const ErgoDecisions& list);
std::vector<Message> copy(const ErgoMessages& list);
Notice copy(const ErgoNotice& notice);
PlanInfo copy(const ErgoPlan& plan);

StoredPlan take(const ErgoPlan& plan);
Explanation take(const ErgoExplanation& said);
std::vector<std::uint8_t> take(const ErgoBytes& bytes);

/// `record` is what the call wrote to.
template <typename Record> auto take(ErgoCode code, const Record& record) -> Result<decltype(take(record))> {
    if (code != ERGO_OK) {
        return last_error();
    }
    return take(record);
}

} // namespace ergo::detail
