#include "senses.h"

#include <algorithm>
#include <cmath>

#include "errors.h"

namespace ergo::detail {
namespace {

std::optional<float> choice_number(const SenseInfo& sense, std::string_view name) {
    const auto found = std::find(sense.choices.begin(), sense.choices.end(), name);
    if (found == sense.choices.end()) {
        return std::nullopt;
    }
    return static_cast<float>(found - sense.choices.begin());
}

} // namespace

Result<float> Sense::value_named(std::string_view name) const {
    if (const auto number = choice_number(info, name)) {
        return *number;
    }
    if (former_choices.count(name) != 0) {
        return info.start;
    }
    return unknown_name("the sense " + in_quotes(info.name), "value", name, info.choices);
}

const SenseInfo* find_sense(const PlanInfo& plan, std::string_view name) {
    for (const SenseInfo& sense : plan.senses) {
        if (sense.name == name) {
            return &sense;
        }
    }
    return nullptr;
}

bool are_renumbered(const SenseInfo& before, const SenseInfo& after) {
    return !before.choices.empty() && !after.choices.empty() && before.choices != after.choices;
}

float renumbered(float value, const SenseInfo& before, const SenseInfo& after) {
    // Left for the server to report.
    if (std::isnan(value)) {
        return value;
    }
    if (value < 0 || value >= static_cast<float>(before.choices.size())) {
        return after.start;
    }
    return choice_number(after, before.choices[static_cast<std::size_t>(value)]).value_or(after.start);
}

Result<std::size_t> Senses::number(std::string_view plan, std::string_view name) const {
    if (const auto found = numbers_.find(name); found != numbers_.end()) {
        return found->second;
    }
    std::vector<std::string> known;
    for (const Sense& sense : all_) {
        if (sense.in_plan) {
            known.push_back(sense.info.name);
        }
    }
    return unknown_name("the plan " + in_quotes(plan), "sense", name, known);
}

std::map<std::size_t, SenseInfo> Senses::follow(const PlanInfo& plan) {
    for (Sense& sense : all_) {
        sense.in_plan = false;
    }
    std::map<std::size_t, SenseInfo> changed;
    for (const SenseInfo& info : plan.senses) {
        const auto [entry, is_new] = numbers_.emplace(info.name, all_.size());
        Sense& sense = is_new ? all_.emplace_back() : all_[entry->second];
        sense.in_plan = true;
        SenseInfo before = std::exchange(sense.info, info);
        sense.former_choices.insert(before.choices.begin(), before.choices.end());
        if (!are_renumbered(before, info)) {
            continue;
        }
        if (sense.array) {
            for (float& value : sense.array->as_floats()) {
                value = renumbered(value, before, info);
            }
        }
        changed.emplace(entry->second, std::move(before));
    }
    return changed;
}

std::vector<Column> Senses::take_columns() {
    std::vector<Column> columns;
    for (Sense& sense : all_) {
        if (sense.array && sense.in_plan) {
            columns.push_back({sense.info.name, std::move(*sense.array)});
        }
        sense.array.reset();
    }
    return columns;
}

} // namespace ergo::detail
