// ERGO's client for C, remote or in-process. Generated from the Rust in src/; do not edit.
//
// Each call returns ERGO_OK, or a code that ergo_last_error() explains. A call that fails writes to none of its outputs.
// Text is UTF-8 and ends in a NUL. Inputs are copied before a call returns. Any thread may make any call.
// Later versions add functions, constants and options, and change no other struct.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call went. After one that is marked final, release the world and open it again.
enum ErgoCode
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ERGO_OK = 0,
    // The call names an agent, sense, value, drive, plan or file that there is not. Nothing changed.
    ERGO_MISTAKE = 1,
    // The server cannot be reached.
    ERGO_UNREACHABLE = 2,
    // A call was refused. See ErgoError.grpc_code.
    ERGO_REFUSED = 3,
    // No answer came by the deadline. Frames stay in flight, and agents keep their behaviour.
    ERGO_TIMEOUT = 4,
    // A frame could not be used, and none of it was applied. See ErgoError.reason.
    ERGO_REJECTED = 5,
    // Another client opened the world, or it was deleted or replaced. Final.
    ERGO_TAKEN_OVER = 6,
    // The server lost ticks that the replay log no longer holds. See ErgoError.tick. Final.
    ERGO_WENT_BACK = 7,
    // The world is closed, or its stream ended for a reason that reconnecting cannot mend. Final.
    ERGO_ENDED = 8,
    // A null pointer, text that is not UTF-8, a number that no constant has, or a wrong or released handle.
    ERGO_MISUSE = 9,
    // A fault in the library. Final.
    ERGO_FAULT = 10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ErgoCode ErgoCode;
#else
typedef int32_t ErgoCode;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

enum ErgoNoticeKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The server skipped a part of a frame. See `problem` and `agent`.
    ERGO_NOTICE_KIND_PROBLEM = 0,
    // The server skipped `count` more parts than it listed.
    ERGO_NOTICE_KIND_MORE_PROBLEMS = 1,
    // The stream broke, and the client is reconnecting.
    ERGO_NOTICE_KIND_DISCONNECTED = 2,
    // The stream is back, and the world is where it was.
    ERGO_NOTICE_KIND_RECONNECTED = 3,
    // The replay log is full. A server's crash now would end the world.
    ERGO_NOTICE_KIND_LOG_FULL = 4,
    // The next frame moves `plan` to `version`.
    ERGO_NOTICE_KIND_PLAN_CHANGED = 5,
    // A new version of `plan` has dropped `sense`. Setting it is no error, and does nothing.
    ERGO_NOTICE_KIND_SENSE_REMOVED = 6,
    // A new version of `plan` has dropped `value` from `sense`. Setting it gives the sense's starting value.
    ERGO_NOTICE_KIND_VALUE_REMOVED = 7,
    // A new version of `plan` has dropped `drive`. Signalling it is no error, and does nothing.
    ERGO_NOTICE_KIND_DRIVE_REMOVED = 8,
    // `count` of the last `steps` sends found too many frames in flight, so durations stretch.
    ERGO_NOTICE_KIND_STEPS_LOST = 9,
    // The world keeps the `tick_rate` that it was created with, and not `asked_tick_rate`.
    ERGO_NOTICE_KIND_TICK_RATE_DIFFERS = 10,
    // The server is too old to have several frames in flight.
    ERGO_NOTICE_KIND_ONE_FRAME_AT_A_TIME = 11,
    // The server is too old to keep actions running through a new version of a plan.
    ERGO_NOTICE_KIND_RELOAD_RESTARTS = 12,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ErgoNoticeKind ErgoNoticeKind;
#else
typedef int32_t ErgoNoticeKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

enum ErgoOpenMode
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ERGO_OPEN_MODE_RESUME_OR_CREATE = 0,
    // Fails if there is no world of this name.
    ERGO_OPEN_MODE_EXISTING = 1,
    // Discards any world of this name.
    ERGO_OPEN_MODE_FRESH = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ErgoOpenMode ErgoOpenMode;
#else
typedef int32_t ErgoOpenMode;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

enum ErgoSignal
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Holds until CALM, or until the drive reaches its goal.
    ERGO_SIGNAL_URGENT = 1,
    ERGO_SIGNAL_CALM = 2,
    ERGO_SIGNAL_GOAL_REACHED = 3,
    // The world disturbed the drive, whose goal is still wanted.
    ERGO_SIGNAL_INTERRUPTED = 4,
    // The goal is no longer wanted.
    ERGO_SIGNAL_CANCELLED = 5,
    ERGO_SIGNAL_ACTION_DONE = 6,
    ERGO_SIGNAL_ACTION_FAILED = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ErgoSignal ErgoSignal;
#else
typedef int32_t ErgoSignal;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

enum ErgoStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // No tick has decided the agent yet, or there is no such agent.
    ERGO_STATUS_UNDECIDED = 0,
    ERGO_STATUS_RUNNING = 1,
    // No drive could run on this tick.
    ERGO_STATUS_IDLE = 2,
    // The plan has ended for this agent.
    ERGO_STATUS_FINISHED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ErgoStatus ErgoStatus;
#else
typedef int32_t ErgoStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

enum ErgoValueKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ERGO_VALUE_KIND_NUMBER = 0,
    // 0 is nobody.
    ERGO_VALUE_KIND_ID = 1,
    // In an event, the name of one of the field's values.
    ERGO_VALUE_KIND_TEXT = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ErgoValueKind ErgoValueKind;
#else
typedef int32_t ErgoValueKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A client, a world, a run, or the memory of a result. Give each to ergo_release(). None is 0.
typedef uint64_t ErgoHandle;

// UTF-8, with a NUL at its end.
typedef const char *ErgoText;

typedef struct ErgoBytes {
    const uint8_t *data;
    size_t length;
    // Release this when done.
    ErgoHandle memory;
} ErgoBytes;

// Zero it, and set `size`. A field that is 0 has its default.
typedef struct ErgoConnectOptions {
    // sizeof(ErgoConnectOptions)
    size_t size;
    // A bearer token, sent with every call.
    ErgoText token;
    // PEM. Uses TLS, and trusts this certificate in place of the system's.
    ErgoText ca_certificate;
    // PEM. With `client_key`, uses mutual TLS.
    ErgoText client_certificate;
    ErgoText client_key;
    // How long each of the client's calls waits. The default is 30 s.
    uint64_t deadline_ms;
} ErgoConnectOptions;

// Zero it, and set `size`. A field that is 0 has its default.
typedef struct ErgoEmbedOptions {
    // sizeof(ErgoEmbedOptions)
    size_t size;
    // Loads the plans in this folder, and again when they change. Needs a library built with `inspector`.
    ErgoText watch_plans;
    // Serves the inspector on this loopback address, such as "127.0.0.1:50052". Needs the same.
    ErgoText inspector;
    // The most agents in a world. The default is 2,000,000.
    size_t max_agents;
} ErgoEmbedOptions;

// A file that a plan uses.
typedef struct ErgoFile {
    // From the plan's folder, with "/" between the parts and ".." only at the start.
    ErgoText path;
    ErgoText text;
} ErgoFile;

typedef struct ErgoSense {
    ErgoText name;
    float start;
    // For a sense with named values, their names. In an array of numbers, a value is its index here.
    const ErgoText *choices;
    size_t choice_count;
    // The protocol's SenseKind.
    int32_t kind;
} ErgoSense;

typedef struct ErgoBehaviour {
    // An ErgoStatus.
    int32_t status;
    // Both are empty unless it is running.
    ErgoText drive;
    ErgoText action;
    // Empty for the main layer.
    ErgoText layer;
} ErgoBehaviour;

// One version of a plan.
typedef struct ErgoPlan {
    ErgoText name;
    uint64_t version;
    const struct ErgoSense *senses;
    size_t sense_count;
    // The senses that hold ids, which are not among `senses`.
    const struct ErgoSense *ids;
    size_t id_count;
    // Those besides the main one.
    const ErgoText *layers;
    size_t layer_count;
    const ErgoText *messages;
    size_t message_count;
    // Every answer that it can give.
    const struct ErgoBehaviour *behaviours;
    size_t behaviour_count;
    // Only putting a plan gives any.
    const ErgoText *warnings;
    size_t warning_count;
    // Release this when done.
    ErgoHandle memory;
} ErgoPlan;

typedef struct ErgoValue {
    ErgoText name;
    // An ErgoValueKind, which says which of the next three it is.
    int32_t kind;
    float number;
    uint64_t id;
    ErgoText text;
} ErgoValue;

// In the order of their names.
typedef struct ErgoValues {
    const struct ErgoValue *items;
    size_t count;
} ErgoValues;

// What an agent chose in one layer.
typedef struct ErgoLayerReport {
    struct ErgoBehaviour behaviour;
    bool started;
    struct ErgoValues arguments;
} ErgoLayerReport;

typedef struct ErgoDriveReport {
    ErgoText name;
    // The protocol's Verdict.
    int32_t verdict;
    // It waits for a drive of lower priority, whose step cannot be interrupted.
    bool behind_uninterruptible;
    // It waits for a ticket of its slot.
    bool asks_for_ticket;
    bool has_ticket;
    bool armed;
    bool urgent;
    // Both are 0 for a drive without a ramp.
    double activation;
    uint32_t stickiness;
    ErgoText layer;
} ErgoDriveReport;

// Why an agent chose as it did.
typedef struct ErgoExplanation {
    uint64_t tick;
    ErgoText plan;
    uint64_t plan_version;
    bool paused;
    ErgoText label;
    // The main layer is first.
    const struct ErgoLayerReport *layers;
    size_t layer_count;
    // Those that hold numbers, and those that hold ids.
    struct ErgoValues senses;
    struct ErgoValues ids;
    // In the plan's order.
    const struct ErgoDriveReport *drives;
    size_t drive_count;
    // Release this when done.
    ErgoHandle memory;
} ErgoExplanation;

// What one agent should do. It may be kept: its names last as long as its world, and only `arguments` does not.
typedef struct ErgoDecision {
    uint64_t agent;
    // The tick that it was made on.
    uint64_t tick;
    // Both are empty unless it is running.
    ErgoText drive;
    ErgoText action;
    // An ErgoStatus.
    int32_t status;
    // The action begins on this tick, even if it is the same as the one before.
    bool started;
    // Empty for the main layer.
    ErgoText layer;
    // It lasts until the function that gave it is next called for the same world. A stopped decision has none.
    struct ErgoValues arguments;
} ErgoDecision;

// It lasts until the same function is next called for the same world, so a loop over it may change the world.
typedef struct ErgoDecisions {
    const struct ErgoDecision *items;
    size_t count;
} ErgoDecisions;

// Something that an agent says or plays without stopping. It lasts as a decision does.
typedef struct ErgoMessage {
    uint64_t agent;
    ErgoText name;
    struct ErgoValues arguments;
} ErgoMessage;

// It lasts as ErgoDecisions does.
typedef struct ErgoMessages {
    const struct ErgoMessage *items;
    size_t count;
} ErgoMessages;

// It lasts as ErgoDecisions does.
typedef struct ErgoNames {
    const ErgoText *items;
    size_t count;
} ErgoNames;

// A plan's agents. Both arrays last until agents next come, go or change plan, or the next tick, poll or close.
typedef struct ErgoAgents {
    const uint64_t *ids;
    // Each indexes the behaviours of ergo_world_plan(), or is UINT16_MAX for an agent not yet decided.
    const uint16_t *behaviours;
    size_t count;
} ErgoAgents;

// Why a call failed.
typedef struct ErgoError {
    ErgoCode code;
    // For a person.
    ErgoText message;
    // The gRPC status.
    int32_t grpc_code;
    // The protocol's RejectReason.
    int32_t reason;
    // The tick that the world went back to.
    uint64_t tick;
} ErgoError;

typedef struct ErgoPlanVersion {
    ErgoText name;
    // 0 means the latest. Any other is kept to.
    uint64_t version;
} ErgoPlanVersion;

// Something that a programmer should know of, but that stops nothing. It lasts through the callback.
typedef struct ErgoNotice {
    ErgoNoticeKind kind;
    // The whole of it, for a person.
    ErgoText message;
    // The protocol's ProblemKind.
    int32_t problem;
    uint64_t agent;
    uint32_t count;
    uint32_t steps;
    uint32_t tick_rate;
    uint32_t asked_tick_rate;
    ErgoText plan;
    uint64_t version;
    ErgoText sense;
    ErgoText value;
    ErgoText drive;
} ErgoNotice;

// It may call the library, but must not throw or longjmp.
typedef void (*ErgoOnNotice)(void *context, const struct ErgoNotice *notice);

// Zero it, and set `size`. A field that is 0 has its default.
typedef struct ErgoOpenOptions {
    // sizeof(ErgoOpenOptions)
    size_t size;
    // The plans to spawn with.
    const struct ErgoPlanVersion *plans;
    size_t plan_count;
    // An ErgoOpenMode.
    int32_t mode;
    // How many frames may await their answers at once, up to 64. The default is 1; a loop of send and poll wants 16.
    uint32_t max_in_flight;
    // For a new world: the seed that settles ties and draws.
    uint64_t seed;
    // For a new world: the ticks per second that turn a plan's durations into ticks. The default is 30.
    uint32_t tick_rate;
    // For a new world: never stored, and removed soon after it is released.
    bool ephemeral;
    // Does not move to each new version of a plan as it appears.
    bool stay_on_versions;
    // A new version starts every action again. Without this, those that it still has go on.
    bool restart_on_reload;
    // How long opening, a tick, saving or closing waits, reconnecting included. The default is 30 s.
    uint64_t deadline_ms;
    // How long a server may leave a request unanswered before the client reconnects. The default is 10 s.
    uint64_t patience_ms;
    // The most bytes of frames to keep for a replay. The default is 256 MiB.
    size_t log_bytes;
    // Where notices go, in place of standard error. It runs inside the world's calls, on the caller's thread.
    ErgoOnNotice on_notice;
    // Passed to `on_notice`.
    void *context;
} ErgoOpenOptions;

// How far a world has come.
typedef struct ErgoProgress {
    // The tick of the latest decisions.
    uint64_t latest_tick;
    // Ticks up to this one would survive the loss of both server and game. In-process it is 0.
    uint64_t durable_tick;
    // How many frames have been sent whose decisions the game has not taken.
    uint32_t in_flight;
    // How many agents the latest tick took out.
    size_t exported;
} ErgoProgress;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Adds agents, by the game's own ids, at the end of ergo_world_agents(). If any id is taken, none is added.
ErgoCode ergo_world_spawn(ErgoHandle world, ErgoText plan, const uint64_t *agents, size_t count);

// Removes an agent. The last of its plan's agents takes its position.
ErgoCode ergo_world_despawn(ErgoHandle world, uint64_t agent);

// Moves agents to the end of another plan's. They keep what the two plans have in common, running actions included.
ErgoCode ergo_world_replan(ErgoHandle world, ErgoText plan, const uint64_t *agents, size_t count);

// Says what people call an agent, so that they can find it in the inspector. The first 128 bytes are kept.
ErgoCode ergo_world_set_label(ErgoHandle world, uint64_t agent, ErgoText label);

// Stops time for these agents. They keep their decisions, and their events and signals wait.
ErgoCode ergo_world_pause(ErgoHandle world, const uint64_t *agents, size_t count);

// Has paused agents go on as if no time had passed.
ErgoCode ergo_world_resume(ErgoHandle world, const uint64_t *agents, size_t count);

// Removes agents as ergo_world_despawn() does. Once that frame is answered, ergo_world_exported() has them. Senses and
// signals that have collected for them since the last frame are dropped.
ErgoCode ergo_world_export(ErgoHandle world, const uint64_t *agents, size_t count);

// One of the agents that the latest tick took out, as bytes for ergo_world_import(). `index` is below the `exported`
// of ergo_world_progress(). The next tick replaces them.
ErgoCode ergo_world_exported(ErgoHandle world, size_t index, uint64_t *agent, struct ErgoBytes *bytes);

// Adds an agent that any world exported, and gives its id. This world must have fetched its plan. The action that it is
// in the middle of is listed by ergo_world_started().
ErgoCode ergo_world_import(ErgoHandle world, const uint8_t *bytes, size_t length, uint64_t *agent);

// Connects to "host:port", "http://host:port" or "https://host:port". `options` may be null.
ErgoCode ergo_connect(ErgoText address, const struct ErgoConnectOptions *options, ErgoHandle *client);

// In place of ergo_connect(): a client that runs ERGO in this process, and stores nothing. `options` may be null.
ErgoCode ergo_embed(const struct ErgoEmbedOptions *options, ErgoHandle *client);

// The URL of the inspector that ergo_embed() serves, or else empty. A NUL follows it.
ErgoCode ergo_inspector_url(ErgoHandle client, struct ErgoBytes *url);

// Adds a plan, or a new version of one, with the files that it uses. `file_name` is what messages call it, and ".lap"
// selects the POSH format. `stored` may be null.
ErgoCode ergo_put_plan(ErgoHandle client,
                       ErgoText source,
                       ErgoText file_name,
                       const struct ErgoFile *files,
                       size_t file_count,
                       struct ErgoPlan *stored);

// As ergo_put_plan(), for a file. It reads those that the plan uses too.
ErgoCode ergo_put_plan_file(ErgoHandle client, ErgoText path, struct ErgoPlan *stored);

// Why an agent chose as it did on its world's latest tick, which may be one that is still in flight.
ErgoCode ergo_explain(ErgoHandle client, ErgoText world, uint64_t agent, struct ErgoExplanation *explanation);

// A world between two ticks, with the plans that it uses. If this client has it open, that is the tick which the game
// has seen, or else the call fails.
ErgoCode ergo_save(ErgoHandle client, ErgoText world, struct ErgoBytes *saved);

// Stores a saved world, ready to be opened. Without `replace`, the name must be free. `tick` may be null.
ErgoCode ergo_load(ErgoHandle client,
                   ErgoText world,
                   const uint8_t *saved,
                   size_t length,
                   bool replace,
                   uint64_t *tick);

// Removes a world, and ends it for any client that has it open.
ErgoCode ergo_delete_world(ErgoHandle client, ErgoText world);

// What every agent should do in a layer, apart from those that no tick has decided yet. Here and below, a null or empty
// `layer` is the main one.
ErgoCode ergo_world_decisions(ErgoHandle world, ErgoText layer, struct ErgoDecisions *list);

// The decisions whose action begins on the latest tick. The agents of a resumed or loaded world are under way already,
// so read ergo_world_decisions() once, after its first tick.
ErgoCode ergo_world_started(ErgoHandle world, ErgoText layer, struct ErgoDecisions *list);

// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or finished, or
// has been despawned since. Read them before those that start.
ErgoCode ergo_world_stopped(ErgoHandle world,
                            ErgoText layer,
                            struct ErgoDecisions *list);

// What one agent should do.
ErgoCode ergo_world_decision(ErgoHandle world, ErgoText layer, uint64_t agent, struct ErgoDecision *decision);

// The latest tick's messages: by agent, and then in the order of their sending. Their agents may have gone since.
ErgoCode ergo_world_emitted(ErgoHandle world, struct ErgoMessages *list);

// Those of a plan's actions and messages that are not among `handled`, sorted. Ask at start-up, and again on
// ERGO_NOTICE_KIND_PLAN_CHANGED.
ErgoCode ergo_world_unhandled(ErgoHandle world,
                              ErgoText plan,
                              const ErgoText *handled,
                              size_t count,
                              struct ErgoNames *names);

// An agent's plan, whose name lasts as long as the world, and its position in that plan's arrays.
ErgoCode ergo_world_position(ErgoHandle world, uint64_t agent, ErgoText *plan, size_t *position);

// The version of a plan that made the latest decisions. It lasts until this function gives another version, and its
// `memory` is 0.
ErgoCode ergo_world_plan(ErgoHandle world, ErgoText name, struct ErgoPlan *plan);

// A plan's agents and their decisions, in the order of its arrays.
ErgoCode ergo_world_agents(ErgoHandle world, ErgoText plan, struct ErgoAgents *agents);

// The last failure on this thread. It and its message last until the next one.
const struct ErgoError *ergo_last_error(void);

// Frees what a handle holds, and waits for nothing. A world may outlive its client. For 0, it does nothing.
ErgoCode ergo_release(ErgoHandle handle);

// For bindings that encode the protocol themselves, with a client from ergo_embed(). Makes any call but Run and Watch,
// by its name, such as "PutPlan". A saved world is one message. A gRPC status is ERGO_REFUSED.
ErgoCode ergo_call(ErgoHandle client,
                   ErgoText method,
                   const uint8_t *request,
                   size_t length,
                   struct ErgoBytes *response);

// For the same: begins a call of Run, which releasing it ends.
ErgoCode ergo_run_begin(ErgoHandle client, ErgoHandle *run);

// Answers a RunRequest with a RunResponse. That lasts until the run's next call, and its `memory` is 0.
// Each column in the request that has no values takes the next of `lent` as its floats, which spares a copy of them.
ErgoCode ergo_run_answer(ErgoHandle run,
                         const uint8_t *request,
                         size_t length,
                         const struct ErgoBytes *lent,
                         size_t lent_count,
                         struct ErgoBytes *response);

// Opens a world, and takes it over from any client that has it open. `options` may be null.
ErgoCode ergo_open(ErgoHandle client, ErgoText name, const struct ErgoOpenOptions *options, ErgoHandle *world);

// Sets one agent's sense, which keeps its value until it is set again. Booleans are 0 and 1.
ErgoCode ergo_world_set(ErgoHandle world, uint64_t agent, ErgoText sense, float value);

// As ergo_world_set(), with one of the sense's named values.
ErgoCode ergo_world_set_name(ErgoHandle world, uint64_t agent, ErgoText sense, ErgoText value);

// As ergo_world_set(), for a sense that holds an id. 0 is nobody.
ErgoCode ergo_world_set_id(ErgoHandle world, uint64_t agent, ErgoText sense, uint64_t id);

// Makes an event true for one tick, and sets these of its fields.
ErgoCode ergo_world_event(ErgoHandle world,
                          uint64_t agent,
                          ErgoText event,
                          const struct ErgoValue *fields,
                          size_t count);

// Sets a sense that plans have under `[world]`, for every agent.
ErgoCode ergo_world_set_world(ErgoHandle world, ErgoText sense, float value);

// Sets a sense for all of a plan's agents, in the order of ergo_world_agents(). If the sense has named values, each
// number must be the index of one.
ErgoCode ergo_world_set_floats(ErgoHandle world, ErgoText plan, ErgoText sense, const float *values, size_t count);

// As ergo_world_set_floats(), in a quarter of the bytes.
ErgoCode ergo_world_set_bools(ErgoHandle world, ErgoText plan, ErgoText sense, const bool *values, size_t count);

// As ergo_world_set_floats(), with the names of values.
ErgoCode ergo_world_set_names(ErgoHandle world, ErgoText plan, ErgoText sense, const ErgoText *values, size_t count);

// As ergo_world_set_floats(), for a sense that holds ids.
ErgoCode ergo_world_set_ids(ErgoHandle world, ErgoText plan, ErgoText sense, const uint64_t *ids, size_t count);

// As ergo_world_set_floats(), with one id for all.
ErgoCode ergo_world_set_all_id(ErgoHandle world, ErgoText plan, ErgoText sense, uint64_t id);

// As ergo_world_set_floats(), with one number for all.
ErgoCode ergo_world_set_all(ErgoHandle world, ErgoText plan, ErgoText sense, float value);

// As ergo_world_set_floats(), with one named value for all.
ErgoCode ergo_world_set_all_name(ErgoHandle world, ErgoText plan, ErgoText sense, ErgoText value);

// Gives an ErgoSignal to the drive of the agent's latest decision in the main layer. An agent that is not running has none.
ErgoCode ergo_world_signal(ErgoHandle world,
                           uint64_t agent,
                           int32_t signal);

// Gives an ErgoSignal to a drive by name.
ErgoCode ergo_world_signal_drive(ErgoHandle world, uint64_t agent, ErgoText drive, int32_t signal);

// Gives an ErgoSignal for a decision, however many ticks ago. Once its drive has left that action, a result is skipped,
// with a notice, and cannot complete the next. For an agent that is gone, it does nothing.
ErgoCode ergo_world_signal_for(ErgoHandle world, const struct ErgoDecision *decision, int32_t signal);

// Fetches a plan to spawn with, or moves its agents to another version. Version 0 means the latest; any other is kept to.
ErgoCode ergo_world_use_plan(ErgoHandle world,
                             ErgoText plan,
                             uint64_t version);

// Sends what has collected and waits for the decisions. If frames are in flight already, it waits for the oldest instead.
//
// After ERGO_REJECTED, that frame's spawns, imports, exports and replans are undone, or else its plan changes. The rest
// of it, and all of the frames behind it, go with the next tick.
ErgoCode ergo_world_tick(ErgoHandle world);

// Sends what has collected as one tick, without waiting for a server. While `max_in_flight` frames are in flight, it
// keeps that for later and gives false. `sent` may be null.
ErgoCode ergo_world_send(ErgoHandle world, bool *sent);

// Takes the next tick's decisions, if they have come. Never waits. Call it until it gives false, and read
// ergo_world_stopped() and ergo_world_started() each time.
ErgoCode ergo_world_poll(ErgoHandle world, bool *ticked);

// How far the world has come.
ErgoCode ergo_world_progress(ErgoHandle world, struct ErgoProgress *progress);

// The world at its latest tick, without what has collected since. It waits for a server that is away. No frame may be in
// flight, so first tick until none is.
ErgoCode ergo_world_save(ErgoHandle world,
                         struct ErgoBytes *saved);

// Waits until every tick sent is durable. Whatever the result, the world can then only be read and released.
ErgoCode ergo_world_close(ErgoHandle world);

// For bindings that encode the protocol themselves: one connection to a server, made when it is first needed and again
// after it breaks. It takes what ergo_connect() does, and has no deadline.
ErgoCode ergo_channel_open(ErgoText address, const struct ErgoConnectOptions *options, ErgoHandle *channel);

// Begins a call on a channel, by its path, such as "/ergo.v1.ArbiterService/Run". Releasing the stream cancels it.
ErgoCode ergo_stream_begin(ErgoHandle channel, ErgoText path, ErgoHandle *stream);

// Sends messages with their gRPC prefixes, or any part of them, and never waits. With a length of 0, it ends the request.
ErgoCode ergo_stream_send(ErgoHandle stream,
                          const uint8_t *bytes,
                          size_t length);

// Waits for the next bytes of the response, which last until the next call of this; their `memory` is 0. A length of 0
// means that the call has ended well. Otherwise it ends with ERGO_REFUSED or ERGO_UNREACHABLE. `has_come` is false, with no
// error, if `wait_ms` has passed.
ErgoCode ergo_stream_receive(ErgoHandle stream,
                             uint64_t wait_ms,
                             bool *has_come,
                             struct ErgoBytes *bytes);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
