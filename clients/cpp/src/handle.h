#pragma once

#include <ergo.h>

namespace ergo::detail {

/// Owns one of the C library's handles.
class Handle {
public:
    explicit Handle(ErgoHandle handle) : handle_(handle) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { ergo_release(handle_); }

    operator ErgoHandle() const { return handle_; }

private:
    ErgoHandle handle_;
};

} // namespace ergo::detail
