// The conformance runner's commands that measure.
#pragma once

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include <ergo/client.h>

#include "replies.h"

/// Microseconds a tick, and actions begun.
inline Reply bench(ergo::World& world, std::size_t ticks) {
    std::vector<float> levels(world.agents("survival").size());
    if (levels.empty() || ticks == 0) {
        return ergo::Error{ergo::ErrorKind::Mistake, "there is nothing to measure"};
    }
    for (std::size_t index = 0; index < levels.size(); ++index) {
        levels[index] = static_cast<float>(150 + index % 200);
    }
    const auto began = std::chrono::steady_clock::now();
    std::size_t started = 0;
    for (std::size_t tick = 0; tick < ticks; ++tick) {
        float& level = levels[tick % levels.size()];
        level = 500 - level;
        for (const char* sense : {"water", "food", "social"}) {
            world.set_floats("survival", sense, levels.data(), levels.size()).value();
        }
        world.tick().value();
        started += world.started().size();
    }
    const auto micros = (std::chrono::steady_clock::now() - began) / std::chrono::microseconds(1);
    return ' ' + std::to_string(static_cast<std::size_t>(micros) / ticks) + ' ' + std::to_string(started);
}

/// How many sends gave true, at 60 steps a second, `burst` at a time.
inline Reply pace(ergo::World& world, std::size_t steps, std::size_t burst) {
    const auto began = std::chrono::steady_clock::now();
    std::size_t sent = 0;
    for (std::size_t step = 0; step < steps; ++step) {
        std::this_thread::sleep_until(began + std::chrono::microseconds((step - step % burst) * 1'000'000 / 60));
        auto stepped = world.poll();
        while (stepped.ok() && stepped.value()) {
            stepped = world.poll();
        }
        stepped = stepped.ok() ? world.send() : stepped;
        if (!stepped.ok()) {
            return stepped.error();
        }
        sent += stepped.value() ? 1U : 0U;
    }
    return ' ' + std::to_string(sent);
}
