// The C library's codes, as results.
#pragma once

#include <ergo.h>

#include "ergo/result.h"

namespace ergo::detail {

/// Why this thread's last call of the C library failed.
Error last_error();

inline Result<> outcome(ErgoCode code) {
    return code == ERGO_OK ? Result<>() : last_error();
}

/// `output` is what the call wrote to. It is a reference, so that it is read after the call.
template <typename T> Result<T> outcome(ErgoCode code, const T& output) {
    return code == ERGO_OK ? Result<T>(output) : last_error();
}

} // namespace ergo::detail
