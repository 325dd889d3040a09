// A plan's senses, with the arrays that wait for the next frame.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "messages.h"

namespace ergo::detail {

struct Sense {
    SenseInfo info;
    /// False once a new version has dropped it.
    bool in_plan = true;
    /// The named values of earlier versions, which a running game may go on setting.
    std::set<std::string, std::less<>> former_choices;
    /// Present if an array has been set since the last frame.
    std::optional<SenseArray> array;

    [[nodiscard]] Result<float> value_named(std::string_view name) const;
};

/// Null if this version lacks the sense.
const SenseInfo* find_sense(const PlanInfo& plan, std::string_view name);

/// Whether a named value may have another number in `after`.
bool are_renumbered(const SenseInfo& before, const SenseInfo& after);

/// The number that a named value has in another version.
float renumbered(float value, const SenseInfo& before, const SenseInfo& after);

/// Every sense that any version of the plan has had. Their numbers never change.
class Senses {
public:
    Sense& operator[](std::size_t number) { return all_[number]; }
    auto begin() { return all_.begin(); }
    auto end() { return all_.end(); }

    [[nodiscard]] Result<std::size_t> number(std::string_view plan, std::string_view name) const;

    /// Takes up a version. Gives each sense whose named values changed, with what it was before.
    std::map<std::size_t, SenseInfo> follow(const PlanInfo& plan);

    std::vector<Column> take_columns();

private:
    std::vector<Sense> all_;
    std::map<std::string, std::size_t, std::less<>> numbers_;
};

} // namespace ergo::detail
