// How calls fail. Nothing here throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace ergo {

enum class ErrorKind {
    /// The call names an agent, sense, value, drive or plan that there is not, or its text is not UTF-8 or holds a NUL.
    /// Nothing was sent.
    Mistake,
    Unreachable,
    /// The server refused a call. See Error::grpc_code.
    Refused,
    /// No answer came by the deadline. A frame stays in flight, and agents keep their behaviour.
    Timeout,
    /// The server could not use a frame, and applied none of it. See Error::reason.
    Rejected,
    /// Another client opened the world, or it was deleted or replaced. Final.
    TakenOver,
    /// The server lost ticks that the replay log no longer holds. See Error::tick. Final.
    WentBack,
    /// The world is closed, or its stream ended for a reason that reconnecting cannot mend. Final.
    Ended,
};

enum class RejectReason { Unspecified = 0, WrongTick = 1, NoSuchPlan = 2, Malformed = 3, OverLimit = 4 };

struct Error {
    ErrorKind kind = ErrorKind::Mistake;
    std::string message;
    int grpc_code = 0;
    RejectReason reason = RejectReason::Unspecified;
    /// The tick that the world went back to.
    std::uint64_t tick = 0;

    /// Whether the world that gave it is over. After any other error, it can go on.
    [[nodiscard]] bool is_final() const {
        return kind == ErrorKind::TakenOver || kind == ErrorKind::WentBack || kind == ErrorKind::Ended;
    }
};

namespace detail {
[[noreturn]] void abort_on_misread(const std::optional<Error>& error);
} // namespace detail

template <typename T = void> class Result;

/// Success, or an error. It does not convert to bool, since `if (world.poll())` would mislead.
template <> class [[nodiscard]] Result<void> {
public:
    Result() = default;
    Result(Error error) : error_(std::move(error)) {}

    [[nodiscard]] bool ok() const { return !error_; }

    /// Aborts if there is none.
    [[nodiscard]] const Error& error() const {
        if (!error_) {
            detail::abort_on_misread(error_);
        }
        return *error_;
    }

    /// Prints the error and aborts, if there is one.
    void value() const {
        if (error_) {
            detail::abort_on_misread(error_);
        }
    }

private:
    std::optional<Error> error_;
};

/// A value, or an error.
template <typename T> class [[nodiscard]] Result {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Error error) : outcome_(std::move(error)) {}

    [[nodiscard]] bool ok() const { return outcome_.ok(); }

    /// Aborts if there is none.
    [[nodiscard]] const Error& error() const { return outcome_.error(); }

    /// Prints the error and aborts, if there is one.
    T& value() & {
        outcome_.value();
        return *value_;
    }
    [[nodiscard]] const T& value() const& {
        outcome_.value();
        return *value_;
    }
    T value() && { return std::move(value()); }

private:
    Result<> outcome_;
    std::optional<T> value_;
};

} // namespace ergo
