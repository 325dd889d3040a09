#include "errors.h"

#include <cstdio>
#include <cstdlib>

namespace ergo::detail {
namespace {

ErrorKind kind_of(ErgoCode code) {
    switch (code) {
    case ERGO_MISTAKE:
    case ERGO_MISUSE:
        return ErrorKind::Mistake;
    case ERGO_UNREACHABLE:
        return ErrorKind::Unreachable;
    case ERGO_REFUSED:
        return ErrorKind::Refused;
    case ERGO_TIMEOUT:
        return ErrorKind::Timeout;
    case ERGO_REJECTED:
        return ErrorKind::Rejected;
    case ERGO_TAKEN_OVER:
        return ErrorKind::TakenOver;
    case ERGO_WENT_BACK:
        return ErrorKind::WentBack;
    default:
        return ErrorKind::Ended;
    }
}

} // namespace

Error last_error() {
    const ErgoError& error = *ergo_last_error();
    std::string message = error.message;
    // See Text.
    if (error.code == ERGO_MISUSE && message.find("UTF-8") != std::string::npos) {
        message += ", or holds a NUL";
    }
    return {kind_of(error.code), message, error.grpc_code, static_cast<RejectReason>(error.reason), error.tick};
}

void abort_on_misread(const std::optional<Error>& error) {
    (void)std::fprintf(stderr, "ergo: %s\n", error ? error->message.c_str() : "error() was called on a success");
    std::abort();
}

} // namespace ergo::detail
