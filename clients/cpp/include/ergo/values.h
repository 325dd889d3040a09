// Values with names: the arguments of actions and messages, and the fields of events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ergo {

/// Marks a whole number as an id, which keeps all of its 64 bits. 0 is nobody.
struct Id {
    std::uint64_t value = 0;
};

struct NamedValue {
    NamedValue(std::string_view key, double number) : name(key), value(static_cast<float>(number)) {}
    NamedValue(std::string_view key, Id id) : name(key), value(id) {}
    /// In an event, the text is the name of one of the field's values.
    NamedValue(std::string_view key, std::string_view text) : name(key), value(std::string(text)) {}

    std::string name;
    std::variant<float, Id, std::string> value;
};

/// What a plan passes with an action or a message. Each getter gives nothing for a missing name or another type.
struct Arguments {
    /// In the order of their names.
    std::vector<NamedValue> all;

    [[nodiscard]] std::optional<float> number(std::string_view name) const { return get<float, float>(name); }
    [[nodiscard]] std::optional<std::uint64_t> id(std::string_view name) const {
        const auto found = get<Id, Id>(name);
        return found ? std::optional(found->value) : std::nullopt;
    }
    /// It lasts as long as these arguments do.
    [[nodiscard]] std::optional<std::string_view> text(std::string_view name) const {
        return get<std::string, std::string_view>(name);
    }

private:
    template <typename Held, typename Given> [[nodiscard]] std::optional<Given> get(std::string_view name) const {
        for (const NamedValue& argument : all) {
            if (const Held* held = std::get_if<Held>(&argument.value); held != nullptr && argument.name == name) {
                return Given(*held);
            }
        }
        return std::nullopt;
    }
};

} // namespace ergo
