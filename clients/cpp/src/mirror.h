#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <ergo.h>

#include "arguments.h"

namespace ergo::detail {

/// One of a world's arrays, as vectors that a game may keep references to. Only the plans that it asked for have one.
template <typename T, const T* ErgoAgents::*array> class Mirror {
public:
    explicit Mirror(ErgoHandle world) : world_(world) {}

    const std::vector<T>& of(std::string_view plan) {
        auto found = copies_.find(plan);
        if (found == copies_.end()) {
            found = copies_.try_emplace(std::string(plan)).first;
            append_the_rest(plan, found->second);
        }
        return found->second;
    }

    void follow_spawn(std::string_view plan) {
        if (const auto found = copies_.find(plan); found != copies_.end()) {
            append_the_rest(plan, found->second);
        }
    }

    void follow_despawn(std::string_view plan, std::size_t position) {
        if (const auto found = copies_.find(plan); found != copies_.end()) {
            found->second[position] = found->second.back();
            found->second.pop_back();
        }
    }

    void copy_again() {
        for (auto& [plan, copy] : copies_) {
            copy.clear();
            append_the_rest(plan, copy);
        }
    }

private:
    void append_the_rest(std::string_view plan, std::vector<T>& copy) const {
        if (ErgoAgents agents{}; ergo_world_agents(world_, Text(plan), &agents) == ERGO_OK) {
            copy.insert(copy.end(), agents.*array + copy.size(), agents.*array + agents.count);
        }
    }

    ErgoHandle world_;
    std::map<std::string, std::vector<T>, std::less<>> copies_;
};

} // namespace ergo::detail
