// C++'s arguments, as the C library takes them.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace ergo::detail {

/// A copy that ends in a NUL.
class Text {
public:
    /// A NUL inside would cut it short. That becomes a byte that UTF-8 never has, so the library refuses the text.
    explicit Text(std::string_view text) : text_(text) { std::replace(text_.begin(), text_.end(), '\0', '\xFF'); }

    operator const char*() const { return text_.c_str(); }

private:
    std::string text_;
};

/// Never 0, which in C asks for the default.
inline std::uint64_t milliseconds(std::chrono::milliseconds wait) {
    return wait.count() > 0 ? static_cast<std::uint64_t>(wait.count()) : 1;
}

} // namespace ergo::detail
