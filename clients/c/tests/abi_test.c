// The C ABI from C, rightly and wrongly used. It runs under a leak checker.
// With a server's address it is remote, and without one it is in-process.

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>

#include <ergo.h>

static int failures = 0;

static void expect_at(bool holds, int line) {
    if (!holds) {
        printf("abi_test.c:%d: this does not hold; the last error was \"%s\"\n", line, ergo_last_error()->message);
        ++failures;
    }
}

static bool fails(ErgoCode given, ErgoCode code, const char* words) {
    return given == code && ergo_last_error()->code == code && strstr(ergo_last_error()->message, words) != NULL;
}

#define EXPECT(holds) expect_at((holds), __LINE__)
#define WORKS(call) EXPECT((call) == ERGO_OK)
#define MISUSE(call, words) EXPECT(fails((call), ERGO_MISUSE, (words)))

static const uint64_t ids[] = {1, 2, 3};
static const ErgoPlanVersion guard_plan = {.name = "guard"};

static ErgoHandle guards(ErgoHandle client, ErgoOpenOptions options) {
    options.size = sizeof options;
    options.plans = &guard_plan;
    options.plan_count = 1;
    options.mode = ERGO_OPEN_MODE_FRESH;
    ErgoHandle world = 0;
    WORKS(ergo_open(client, "w", &options, &world));
    WORKS(ergo_world_spawn(world, "guard", ids, 3));
    return world;
}

static bool does(ErgoHandle world, uint64_t agent, const char* action) {
    ErgoDecision decision;
    return ergo_world_decision(world, NULL, agent, &decision) == ERGO_OK && strcmp(decision.action, action) == 0;
}

static void arrays_go_in_and_come_out(ErgoHandle client) {
    const ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    WORKS(ergo_world_set_bools(world, "guard", "sees_thief", (const bool[]){false, true, true}, 3));
    WORKS(ergo_world_set_floats(world, "guard", "thief_distance", (const float[]){9, 9, 1}, 3));
    WORKS(ergo_world_set_names(world, "guard", "weapon", (const ErgoText[]){"club", "club", "club"}, 3));
    WORKS(ergo_world_set_all(world, "guard", "sees_fire", 0));
    WORKS(ergo_world_tick(world));
    ErgoPlan plan = {0};
    ErgoAgents agents = {0};
    WORKS(ergo_world_plan(world, "guard", &plan));
    WORKS(ergo_world_agents(world, "guard", &agents));
    EXPECT(agents.count == 3 && agents.ids[1] == 2 &&
           strcmp(plan.behaviours[agents.behaviours[1]].action, "chase") == 0);
    EXPECT(fails(ergo_world_set_all(world, "guard", "weapon", 9), ERGO_MISTAKE, "no value numbered 9"));
    WORKS(ergo_release(world));
}

static void a_kept_decision_outlasts_ticks_and_its_agent(ErgoHandle client) {
    const ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    WORKS(ergo_world_tick(world));
    ErgoDecision kept = {.action = ""};
    WORKS(ergo_world_decision(world, NULL, 1, &kept));
    WORKS(ergo_world_despawn(world, 1));
    WORKS(ergo_world_tick(world));
    ErgoDecisions stopped = {0};
    WORKS(ergo_world_stopped(world, NULL, &stopped));
    EXPECT(stopped.count == 1 && stopped.items[0].agent == 1 && strcmp(kept.action, "patrol") == 0);
    WORKS(ergo_world_signal_for(world, &kept, ERGO_SIGNAL_ACTION_DONE));
    WORKS(ergo_release(world));
}

static void arguments_and_an_exported_agent_can_be_read(ErgoHandle client) {
    ErgoPlan plan = {0};
    WORKS(ergo_put_plan(
        client,
        "name = 'dog'\nevents.hit = { by = 'id' }\n[[rule]]\nwhen = 'hit'\nemit = 'yelp'\n"
        "with = { at = 'hit.by' }\n[[drive]]\nname = 'bark'\narbiter = 'none'\nwith = { how = \"'loud'\" }",
        "dog.toml", NULL, 0, &plan));
    WORKS(ergo_release(plan.memory));
    const ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    uint64_t dog = 9;
    WORKS(ergo_world_use_plan(world, "dog", 0));
    WORKS(ergo_world_spawn(world, "dog", &dog, 1));
    WORKS(ergo_world_event(world, dog, "hit", &(ErgoValue){.name = "by", .kind = ERGO_VALUE_KIND_ID, .id = 2}, 1));
    WORKS(ergo_world_tick(world));
    ErgoMessages said = {0};
    WORKS(ergo_world_emitted(world, &said));
    EXPECT(said.count == 1 && said.items[0].arguments.count == 1 && said.items[0].arguments.items[0].id == 2);

    ErgoBytes bytes = {0};
    WORKS(ergo_world_export(world, &dog, 1));
    WORKS(ergo_world_tick(world));
    EXPECT(fails(ergo_world_exported(world, 1, &dog, &bytes), ERGO_MISTAKE, "no agent at the index 1"));
    WORKS(ergo_world_exported(world, 0, &dog, &bytes));
    WORKS(ergo_world_import(world, bytes.data, bytes.length, &dog));
    WORKS(ergo_release(bytes.memory));
    WORKS(ergo_world_tick(world));
    ErgoDecision decision = {0};
    WORKS(ergo_world_decision(world, NULL, 9, &decision));
    EXPECT(decision.arguments.count == 1 && strcmp(decision.arguments.items[0].text, "loud") == 0);
    WORKS(ergo_release(world));
}

static void each_result_is_released_once(ErgoHandle client) {
    const ErgoFile part = {"rest.toml", "[[drive]]\nname = 'rest'"};
    ErgoPlan plan = {0};
    WORKS(ergo_put_plan(client, "name = 'p'\nuse = ['rest.toml']", "p.toml", &part, 1, &plan));
    EXPECT(plan.version == 1);

    const ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    WORKS(ergo_world_tick(world));
    ErgoExplanation said = {0};
    ErgoBytes saved = {0};
    uint64_t tick = 0;
    WORKS(ergo_explain(client, "w", 2, &said));
    WORKS(ergo_world_save(world, &saved));
    WORKS(ergo_world_close(world));
    WORKS(ergo_load(client, "copy", saved.data, saved.length, true, &tick));
    EXPECT(tick == 1 && said.tick == 1 && said.layer_count == 1 &&
           strcmp(said.layers[0].behaviour.action, "patrol") == 0);
    EXPECT(ergo_load(client, "cut", saved.data, saved.length / 2, true, &tick) == ERGO_REFUSED);
    WORKS(ergo_delete_world(client, "copy"));

    const ErgoHandle held[] = {plan.memory, said.memory, saved.memory, world};
    for (size_t index = 0; index < sizeof held / sizeof *held; ++index) {
        WORKS(ergo_release(held[index]));
        MISUSE(ergo_release(held[index]), "released");
    }
}

static void misuse_is_a_code_and_changes_nothing(ErgoHandle client) {
    const ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    ErgoHandle untouched = 7;
    MISUSE(ergo_world_tick(0), "never was");
    MISUSE(ergo_world_tick(client), "not a world");
    MISUSE(ergo_open(world, "w", NULL, &untouched), "not a client");
    MISUSE(ergo_open(client, NULL, NULL, &untouched), "`name` is null");
    MISUSE(ergo_open(client, "w", NULL, NULL), "`world` is null");
    MISUSE(ergo_open(client, "w", &(ErgoOpenOptions){0}, &untouched), "size");
    MISUSE(ergo_open(client, "w", &(ErgoOpenOptions){.size = sizeof(ErgoOpenOptions), .mode = 9}, &untouched), "Mode");
    MISUSE(ergo_connect(NULL, NULL, &untouched), "null");
    MISUSE(ergo_world_set(world, 1, "sees_\xFF", 1), "UTF-8");
    MISUSE(ergo_world_spawn(world, "guard", NULL, 1), "null");
    MISUSE(ergo_world_spawn(world, "guard", ids, SIZE_MAX), "count");
    MISUSE(ergo_world_set_names(world, "guard", "weapon", (const ErgoText[]){"club", NULL, "club"}, 3), "null");
    MISUSE(ergo_world_signal(world, 1, 99), "99");
    MISUSE(ergo_world_signal_for(world, NULL, ERGO_SIGNAL_CALM), "null");
    MISUSE(ergo_world_event(world, 1, "hit", &(ErgoValue){.name = "by", .kind = 99}, 1), "ErgoValueKind");
    MISUSE(ergo_world_import(world, NULL, 1, &untouched), "null");
    MISUSE(ergo_world_poll(world, NULL), "null");
    MISUSE(ergo_world_started(world, NULL, NULL), "null");
    EXPECT(untouched == 7);
    WORKS(ergo_world_tick(world));
    EXPECT(does(world, 1, "patrol"));
    WORKS(ergo_release(world));
    MISUSE(ergo_world_tick(world), "released");
}

static void options_from_an_older_header_take_defaults(ErgoHandle client) {
    const ErgoOpenOptions options = {.size = offsetof(ErgoOpenOptions, mode), .mode = 9};
    ErgoHandle world = 0;
    WORKS(ergo_open(client, "older", &options, &world));
    WORKS(ergo_release(world));
}

static void release_on_notice(void* world, const ErgoNotice* notice) {
    EXPECT(notice->kind == ERGO_NOTICE_KIND_PROBLEM && notice->agent == 1);
    EXPECT(does(*(ErgoHandle*)world, 1, "patrol"));
    WORKS(ergo_release(*(ErgoHandle*)world));
}

static void a_callback_may_use_and_release_its_world(ErgoHandle client) {
    ErgoHandle world = 0;
    world = guards(client, (ErgoOpenOptions){.on_notice = release_on_notice, .context = &world});
    WORKS(ergo_world_set(world, 1, "thief_distance", NAN));
    WORKS(ergo_world_tick(world));
    MISUSE(ergo_release(world), "released");
}

static int tick_ten_times(void* world) {
    int errors = 0;
    for (int tick = 0; tick < 10; ++tick) {
        errors += ergo_world_set(*(ErgoHandle*)world, 2, "sees_fire", 1) != ERGO_OK;
        errors += ergo_world_tick(*(ErgoHandle*)world) != ERGO_OK;
    }
    return errors;
}

static void threads_may_share_a_world(ErgoHandle client) {
    ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    thrd_t other;
    int errors = 1;
    EXPECT(thrd_create(&other, tick_ten_times, &world) == thrd_success);
    EXPECT(tick_ten_times(&world) == 0 && thrd_join(other, &errors) == thrd_success && errors == 0);
    EXPECT(does(world, 2, "extinguish"));
    WORKS(ergo_release(world));
}

// It releases the client.
static void a_world_outlives_its_client(ErgoHandle client) {
    const ErgoHandle world = guards(client, (ErgoOpenOptions){0});
    WORKS(ergo_release(client));
    WORKS(ergo_world_tick(world));
    WORKS(ergo_world_close(world));
    EXPECT(fails(ergo_world_tick(world), ERGO_ENDED, "closed") && does(world, 3, "patrol"));
    WORKS(ergo_release(world));
}

static void a_bare_call_is_carried_or_refused(const char* address) {
    static const uint8_t empty_message[5] = {0};
    ErgoHandle channel = 0;
    WORKS(ergo_channel_open(address, NULL, &channel));
    const char* paths[] = {"/ergo.v1.ArbiterService/ListPlans", "/ergo.v1.ArbiterService/Nothing"};
    for (int path = 0; path < 2; ++path) {
        ErgoHandle stream = 0;
        WORKS(ergo_stream_begin(channel, paths[path], &stream));
        WORKS(ergo_stream_send(stream, empty_message, sizeof empty_message));
        WORKS(ergo_stream_send(stream, NULL, 0));
        MISUSE(ergo_stream_send(stream, empty_message, 1), "has been ended");
        bool has_come = false;
        ErgoBytes bytes = {0};
        const ErgoCode code = ergo_stream_receive(stream, 60000, &has_come, &bytes);
        EXPECT(path == 0 ? code == ERGO_OK && has_come && bytes.length > 0 : code == ERGO_REFUSED);
        WORKS(ergo_release(stream));
    }
    WORKS(ergo_release(channel));
}

int main(int argc, char** argv) {
    ErgoHandle client = 0;
    WORKS(argc > 1 ? ergo_connect(argv[1], NULL, &client) : ergo_embed(NULL, &client));
    arrays_go_in_and_come_out(client);
    a_kept_decision_outlasts_ticks_and_its_agent(client);
    arguments_and_an_exported_agent_can_be_read(client);
    each_result_is_released_once(client);
    misuse_is_a_code_and_changes_nothing(client);
    options_from_an_older_header_take_defaults(client);
    a_callback_may_use_and_release_its_world(client);
    threads_may_share_a_world(client);
    a_world_outlives_its_client(client);
    if (argc > 1) {
        a_bare_call_is_carried_or_refused(argv[1]);
    }
    return failures != 0;
}
