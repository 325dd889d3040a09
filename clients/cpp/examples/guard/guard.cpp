// The warehouse guard. She sees a fire, is drawn off by a thief, and goes back to the fire unprompted.
//
// `guard` runs in-process. With a server, it is `guard 127.0.0.1:50051`.

#include <chrono>
#include <iostream>
#include <thread>

#include <ergo/client.h>

namespace {

constexpr ergo::AgentId guard = 1;
constexpr int steps_a_second = 30;

template <typename T> bool failed(const ergo::Result<T>& result) {
    if (!result.ok()) {
        std::cerr << result.error().message << '\n';
    }
    return !result.ok();
}

// These calls touch no network, and fail only on a wrong name, so value() may abort on an error.
void play_scene(ergo::World& world, int step) {
    switch (step) {
    case 1:
        world.spawn("guard", {guard}).value();
        break;
    case 2:
        world.set(guard, "sees_fire", true).value();
        break;
    case 4:
        world.set(guard, "sees_fire", false).value();
        world.set(guard, "sees_thief", true).value();
        world.set(guard, "thief_distance", 9.0).value();
        break;
    case 7:
        world.set(guard, "thief_distance", 1.0).value();
        break;
    case 10:
        world.set(guard, "sees_thief", false).value();
        break;
    case 14:
        world.signal_drive(guard, "extinguish", ergo::SignalKind::GoalReached).value();
        break;
    default:
        break;
    }
}

// A game would first end the actions of stopped().
void act(const ergo::World& world) {
    for (const ergo::Decision& decision : world.started()) {
        std::cout << "tick " << decision.tick << ": guard " << decision.agent << " begins to " << decision.action
                  << '\n';
    }
}

/// It never waits.
bool play_step(ergo::World& world, int step) {
    auto polled = world.poll();
    for (; polled.ok() && polled.value(); polled = world.poll()) {
        act(world);
    }
    play_scene(world, step);
    return !failed(polled) && !failed(world.send());
}

} // namespace

int main(int argc, char** argv) {
    const auto client = argc > 1 ? ergo::Client::connect(argv[1]) : ergo::Client::embedded();
    if (failed(client)) {
        return 1;
    }
    ergo::OpenOptions options;
    options.plans = {{"guard"}};
    options.mode = ergo::OpenMode::Fresh;
    options.tick_rate = steps_a_second;
    options.max_in_flight = 16;
    auto opened = client.value().open("warehouse", options);
    if (failed(opened)) {
        return 1;
    }
    ergo::World& world = opened.value();

    for (int step = 1; step <= 16; ++step) {
        if (!play_step(world, step)) {
            return 1;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1000 / steps_a_second));
    }
    while (world.in_flight() > 0 && !failed(world.tick())) {
        act(world);
    }
    return failed(world.close()) ? 1 : 0;
}
