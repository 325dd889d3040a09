// What a server says. Enums have their numbers in the protocol. Structs and enums may gain members.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ergo/values.h"

namespace ergo {

/// The game's own id for an agent, unique in its world.
using AgentId = std::uint64_t;

enum class AgentStatus {
    Unspecified = 0,
    Running = 1,
    /// No drive could run on this tick.
    Idle = 2,
    /// The plan has ended for this agent.
    Finished = 3,
    NoSuchAgent = 4,
};

enum class SignalKind {
    /// Holds until Calm, or until the drive reaches its goal.
    Urgent = 1,
    Calm = 2,
    GoalReached = 3,
    /// The world disturbed the drive, whose goal is still wanted.
    Interrupted = 4,
    /// The goal is no longer wanted.
    Cancelled = 5,
    ActionDone = 6,
    ActionFailed = 7,
};

struct Behaviour {
    AgentStatus status = AgentStatus::Unspecified;
    /// Both are empty unless the status is Running.
    std::string drive;
    std::string action;
    /// Empty for the main layer.
    std::string layer{};
};

/// What one agent should do. It may be kept as long as its world.
struct Decision {
    AgentId agent = 0;
    AgentStatus status = AgentStatus::Unspecified;
    /// As in Behaviour. Both are followed by a NUL.
    std::string_view drive;
    std::string_view action;
    /// The action begins on this tick, even if it is the same as the one before.
    bool started = false;
    /// The tick that it was made on.
    std::uint64_t tick = 0;
    std::string_view layer{};
    /// A decision that has stopped has none.
    Arguments arguments{};
};

/// Something that an agent says or plays without stopping. It may be kept as long as its world.
struct Message {
    AgentId agent = 0;
    std::string_view name;
    Arguments arguments;
};

/// An agent that has been taken out of a world, for World::import_agent.
struct ExportedAgent {
    AgentId agent = 0;
    std::vector<std::uint8_t> bytes;
};

enum class SenseKind {
    /// An ordinary sense.
    Unspecified = 0,
    World = 1,
    Event = 2,
    Memory = 3,
};

struct SenseInfo {
    std::string name;
    float start = 0;
    /// For a sense with named values, their names. In an array, a value is its index here.
    std::vector<std::string> choices;
    SenseKind kind = SenseKind::Unspecified;
};

struct PlanInfo {
    std::string name;
    std::uint64_t version = 0;
    std::vector<SenseInfo> senses;
    /// Every answer that this version can give.
    std::vector<Behaviour> behaviours;
    /// The senses that hold ids, which are not among `senses`.
    std::vector<SenseInfo> ids{};
    /// Those besides the main one.
    std::vector<std::string> layers{};
    std::vector<std::string> messages{};
};

/// The text of each file that a plan uses, directly or not. The keys are paths from the plan's folder, with `/` between
/// the parts and `..` only at the start.
using UsedFiles = std::map<std::string, std::string>;

struct StoredPlan {
    PlanInfo plan;
    std::vector<std::string> warnings;
};

/// A newer server may give a number that is not listed.
enum class Verdict {
    Unspecified = 0,
    Selected = 1,
    NotArmed = 2,
    Waiting = 3,
    OnlyIfFalse = 4,
    NoAction = 5,
    LowerPriority = 6,
    Suppressed = 7,
    /// A drive of lower priority is in a step that cannot be interrupted.
    Uninterruptible = 8,
    /// It has asked for a ticket of its slot, and has none.
    NoTicket = 9,
};

struct DriveReport {
    std::string name;
    Verdict verdict = Verdict::Unspecified;
    bool armed = false;
    bool urgent = false;
    /// Both are 0 for a drive without a ramp.
    double activation = 0;
    std::uint32_t stickiness = 0;
    bool has_ticket = false;
    std::string layer{};
};

/// What an agent chose in one layer.
struct LayerReport {
    Behaviour behaviour;
    bool started = false;
    Arguments arguments;
};

struct Explanation {
    std::uint64_t tick = 0;
    std::string plan;
    std::uint64_t plan_version = 0;
    Behaviour behaviour;
    bool started = false;
    std::map<std::string, float> senses;
    /// In the plan's order.
    std::vector<DriveReport> drives;
    /// The main layer is first.
    std::vector<LayerReport> layers{};
    std::map<std::string, std::uint64_t> ids{};
    bool paused = false;
    std::string label{};
};

enum class ProblemKind {
    Unspecified = 0,
    NoSuchAgent = 1,
    AgentExists = 2,
    NoSuchSense = 3,
    NotANumber = 4,
    BadSignal = 5,
    StaleSignal = 6,
};

enum class NoticeKind {
    /// The server skipped a part of a frame. See `problem` and `agent`.
    Problem,
    /// The server skipped `count` more parts than it listed.
    MoreProblems,
    /// The stream broke, and the client is reconnecting.
    Disconnected,
    /// The stream is back, and the world is where it was.
    Reconnected,
    /// The replay log is full. A server's crash now would end the world.
    LogFull,
    /// The next frame moves `plan` to `version`.
    PlanChanged,
    /// A new version of `plan` has dropped `sense`. Setting it is no error, and does nothing.
    SenseRemoved,
    /// A new version of `plan` has dropped `value` from `sense`. Setting it gives the sense's starting value.
    ValueRemoved,
    /// A new version of `plan` has dropped `drive`. Signalling it is no error, and does nothing.
    DriveRemoved,
    /// `count` of the last `steps` sends found too many frames in flight, so durations stretch.
    StepsLost,
    /// The world keeps the `tick_rate` that it was created with, and not `asked_tick_rate`.
    TickRateDiffers,
    /// The server is too old to have several frames in flight.
    OneFrameAtATime,
    /// The server is too old to keep actions running through a new version of a plan.
    ReloadRestarts,
};

/// Something that a programmer should know of, but that stops nothing.
struct Notice {
    NoticeKind kind = NoticeKind::Problem;
    /// The whole of it, for a person.
    std::string message;
    ProblemKind problem = ProblemKind::Unspecified;
    AgentId agent = 0;
    std::uint32_t count = 0;
    std::string plan;
    std::uint64_t version = 0;
    std::string sense;
    std::string value;
    std::string drive;
    std::uint32_t steps = 0;
    std::uint32_t tick_rate = 0;
    std::uint32_t asked_tick_rate = 0;
};

} // namespace ergo
