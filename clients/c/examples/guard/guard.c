// The warehouse guard. She sees a fire, is drawn off by a thief, and goes back to the fire unprompted.
//
// `guard` runs in-process. With a server, it is `guard 127.0.0.1:50051`.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include <ergo.h>

static const uint32_t steps_a_second = 30;
static const uint64_t guard = 1;

static void check(ErgoCode code) {
    if (code != ERGO_OK) {
        (void)fprintf(stderr, "%s\n", ergo_last_error()->message);
        quick_exit(1);
    }
}

static void play_scene(ErgoHandle world, int step) {
    if (step == 2) {
        check(ergo_world_set(world, guard, "sees_fire", 1));
    } else if (step == 4) {
        check(ergo_world_set(world, guard, "sees_fire", 0));
        check(ergo_world_set(world, guard, "sees_thief", 1));
        check(ergo_world_set(world, guard, "thief_distance", 9));
    } else if (step == 7) {
        check(ergo_world_set(world, guard, "thief_distance", 1));
    } else if (step == 10) {
        check(ergo_world_set(world, guard, "sees_thief", 0));
    } else if (step == 14) {
        check(ergo_world_signal_drive(world, guard, "extinguish", ERGO_SIGNAL_GOAL_REACHED));
    }
}

// A game would first end the actions of ergo_world_stopped().
static void act(ErgoHandle world) {
    ErgoDecisions started;
    check(ergo_world_started(world, NULL, &started));
    for (const ErgoDecision* it = started.items; it != started.items + started.count; ++it) {
        printf("tick %" PRIu64 ": guard %" PRIu64 " begins to %s\n", it->tick, it->agent, it->action);
    }
}

static bool poll_world(ErgoHandle world) {
    bool ticked = false;
    check(ergo_world_poll(world, &ticked));
    return ticked;
}

int main(int argc, char** argv) {
    ErgoHandle client = 0;
    check(argc > 1 ? ergo_connect(argv[1], NULL, &client) : ergo_embed(NULL, &client));

    const ErgoPlanVersion plan = {.name = "guard"};
    const ErgoOpenOptions options = {
        .size = sizeof options,
        .plans = &plan,
        .plan_count = 1,
        .mode = ERGO_OPEN_MODE_FRESH,
        .tick_rate = steps_a_second,
        .max_in_flight = 16,
    };
    ErgoHandle world = 0;
    check(ergo_open(client, "warehouse", &options, &world));
    check(ergo_world_spawn(world, "guard", &guard, 1));

    for (int step = 1; step <= 16; ++step) {
        while (poll_world(world)) {
            act(world);
        }
        play_scene(world, step);
        check(ergo_world_send(world, NULL));
        (void)thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / steps_a_second}, NULL);
    }

    ErgoProgress progress;
    check(ergo_world_progress(world, &progress));
    for (uint32_t frame = 0; frame < progress.in_flight; ++frame) {
        check(ergo_world_tick(world));
        act(world);
    }
    check(ergo_world_close(world));
    ergo_release(world);
    ergo_release(client);
}
