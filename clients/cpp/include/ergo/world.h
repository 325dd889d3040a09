// A world as a game sees it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ergo/result.h"
#include "ergo/types.h"

namespace ergo {

enum class OpenMode {
    ResumeOrCreate = 0,
    /// Fails if there is no world of this name.
    Existing = 1,
    /// Discards any world of this name.
    Fresh = 2,
};

struct PlanVersion {
    std::string name;
    /// 0 means the latest. Any other is kept to.
    std::uint64_t version = 0;
};

struct OpenOptions {
    /// The plans to spawn with.
    std::vector<PlanVersion> plans;
    /// Whether to move to each new version of a plan as it appears.
    bool follow_plans = true;
    OpenMode mode = OpenMode::ResumeOrCreate;
    /// For a new world: the seed that settles ties.
    std::uint64_t seed = 0;
    /// For a new world: the ticks per second that turn a plan's durations into ticks.
    std::uint32_t tick_rate = 30;
    /// For a new world: never stored, so it does not outlive its server.
    bool ephemeral = false;
    /// How long opening, a tick, saving or closing waits, reconnecting included.
    std::chrono::milliseconds deadline = std::chrono::seconds(30);
    /// How long a server may leave a request unanswered before the client reconnects.
    std::chrono::milliseconds patience = std::chrono::seconds(10);
    /// The most bytes of frames to keep for a replay.
    std::size_t log_bytes = std::size_t{256} << 20U;
    /// Where notices go, in place of standard error. It runs inside open, use_plan, tick, send, poll, save and
    /// close, on the caller's thread, and must not call the world or throw.
    std::function<void(const Notice&)> on_notice;
    /// How many frames may await their answers at once, from 1 to 64. A loop of send and poll wants 16.
    std::uint32_t max_in_flight = 1;
    /// Whether the actions that a new version still has go on, and do not start again.
    bool keep_running = true;
};

/// An open world, for one thread at a time. Spawns, senses and signals collect here, and go to the
/// server with the next tick. Only use_plan, tick, save and close wait for the network.
class World {
public:
    /// In behaviours(), an agent that no tick has decided yet.
    static constexpr std::uint16_t undecided = 0xFFFF;

    /// A world that has been moved from can only be assigned to or destroyed.
    World(World&& other) noexcept;
    World& operator=(World&& other) noexcept;
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    /// Drops the stream without waiting for the server. To know that every tick is durable, close first.
    ~World();

    /// Fetches a plan to spawn with, or moves its agents to another version. See PlanVersion.
    Result<> use_plan(std::string_view plan, std::uint64_t version = 0);

    /// Adds agents at the end of agents(). If any id is taken, none is added.
    Result<> spawn(std::string_view plan, const std::vector<AgentId>& agents);
    /// Removes an agent. The last of its plan's agents() takes its position.
    Result<> despawn(AgentId agent);
    /// Moves agents to the end of another plan's agents(). They keep what the plans share, running actions included.
    Result<> replan(std::string_view plan, const std::vector<AgentId>& agents);
    /// Says what people call an agent, so that they can find it in the inspector. The first 128 bytes are kept.
    Result<> set_label(AgentId agent, std::string_view label);
    /// Stops time for these agents. They keep their decisions, and their events and signals wait.
    Result<> pause(const std::vector<AgentId>& agents);
    /// Has paused agents go on as if no time had passed.
    Result<> resume(const std::vector<AgentId>& agents);
    /// Removes agents as despawn does, and has exported() hold them once that frame is answered. Senses and signals
    /// that have collected for them since the last frame are dropped.
    Result<> export_agents(const std::vector<AgentId>& agents);
    /// The agents that the latest tick took out. The next tick replaces them.
    [[nodiscard]] std::vector<ExportedAgent> exported() const;
    /// Adds an agent that any world exported. This world must have fetched its plan. The action that it is in the
    /// middle of is listed in started().
    Result<AgentId> import_agent(const std::vector<std::uint8_t>& bytes);
    /// A plan's agents, in the order of its arrays. The calls above and a rejected frame change it.
    [[nodiscard]] const std::vector<AgentId>& agents(std::string_view plan) const;

    /// Sets a sense, which keeps its value until it is set again.
    Result<> set(AgentId agent, std::string_view sense, double value);
    /// Sets a sense to 1 or 0. A template, so that no string or number converts to its bool.
    template <typename Truth, std::enable_if_t<std::is_same_v<Truth, bool>, int> = 0>
    Result<> set(AgentId agent, std::string_view sense, Truth value) {
        return set(agent, sense, value ? 1.0 : 0.0);
    }
    /// Sets a sense to one of its named values. A name that only earlier versions had gives its starting value.
    Result<> set(AgentId agent, std::string_view sense, std::string_view value);
    /// Sets a sense that holds an id.
    Result<> set(AgentId agent, std::string_view sense, Id id);
    /// Makes an event true for one tick, and sets its fields: `event(3, "hit", {{"by", Id{7}}, {"damage", 2.5}})`.
    Result<> event(AgentId agent, std::string_view event, const std::vector<NamedValue>& fields = {});
    /// Sets a sense that plans have under `[world]`, for every agent.
    Result<> set_world(std::string_view sense, double value);
    /// Sets a sense for all of a plan's agents, in the order of agents(). The values are copied.
    /// If the sense has named values, each number must be the index of one.
    Result<> set_floats(std::string_view plan, std::string_view sense, const float* values, std::size_t count);
    /// As set_floats, in a quarter of the bytes.
    Result<> set_bools(std::string_view plan, std::string_view sense, const bool* values, std::size_t count);
    /// As set_floats, with the names of values.
    Result<> set_names(std::string_view plan, std::string_view sense, const std::string_view* values,
                       std::size_t count);
    /// As set_floats, for a sense that holds ids.
    Result<> set_ids(std::string_view plan, std::string_view sense, const std::uint64_t* ids, std::size_t count);
    /// As set_floats, with one id, number, boolean or named value for all.
    Result<> set_all(std::string_view plan, std::string_view sense, Id id);
    Result<> set_all(std::string_view plan, std::string_view sense, double value);
    template <typename Truth, std::enable_if_t<std::is_same_v<Truth, bool>, int> = 0>
    Result<> set_all(std::string_view plan, std::string_view sense, Truth value) {
        return set_all(plan, sense, value ? 1.0 : 0.0);
    }
    Result<> set_all(std::string_view plan, std::string_view sense, std::string_view value);

    /// Signals the drive of the agent's latest decision in the main layer. An agent that is not running has none.
    Result<> signal(AgentId agent, SignalKind kind);
    /// Signals for a decision, however many ticks ago. Once its drive has left that action, a result is skipped,
    /// with a notice, and cannot complete the next. For an agent that is gone, it does nothing.
    Result<> signal(const Decision& decision, SignalKind kind);
    /// Signals a drive by name. Does nothing for a drive that only earlier versions had.
    Result<> signal_drive(AgentId agent, std::string_view drive, SignalKind kind);

    /// Sends what has collected and waits for the decisions. If frames are in flight already, as after
    /// a timeout, it waits for the oldest instead.
    ///
    /// After ErrorKind::Rejected, the frame's spawns, imports, exports and replans are undone, or else its plan
    /// changes, and the rest goes with the next tick. If it had none, it was too large, and its senses and signals
    /// are lost. The frames behind it go with the next tick too.
    Result<> tick();
    /// Sends what has collected as one tick, without waiting for a server. Gives false, and keeps it for later, while
    /// OpenOptions::max_in_flight frames are in flight.
    Result<bool> send();
    /// Takes the next tick's decisions, if they have come. Never waits: until they do, agents keep their last ones.
    /// Call it until it gives false, and read stopped() and started() each time.
    Result<bool> poll();
    /// How many frames have been sent whose decisions the game has not taken.
    [[nodiscard]] std::size_t in_flight() const;

    /// What an agent should do, once a tick has decided it.
    [[nodiscard]] std::optional<Decision> decision(AgentId agent) const;
    /// What every agent should do. It is safe to spawn, despawn, set and signal while reading these.
    [[nodiscard]] std::vector<Decision> decisions() const;
    /// As decisions(), for the agents whose action begins on the latest tick. It leaves out actions already
    /// under way in a resumed or loaded world, so read decisions() once, after the first tick.
    [[nodiscard]] std::vector<Decision> started() const;
    /// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or
    /// finished, or has been despawned since. Read them before started().
    [[nodiscard]] std::vector<Decision> stopped() const;
    /// The last four are of the main layer. These are the same for any.
    [[nodiscard]] std::optional<Decision> decision_in(std::string_view layer, AgentId agent) const;
    [[nodiscard]] std::vector<Decision> decisions_in(std::string_view layer) const;
    [[nodiscard]] std::vector<Decision> started_in(std::string_view layer) const;
    [[nodiscard]] std::vector<Decision> stopped_in(std::string_view layer) const;
    /// The latest tick's messages: by agent, and then in the order of their sending. Their agents may have gone since.
    [[nodiscard]] std::vector<Message> emitted() const;
    /// Those of a plan's actions and messages that are not among these names, sorted. Ask at start-up, and again on
    /// NoticeKind::PlanChanged.
    [[nodiscard]] Result<std::vector<std::string>> unhandled(std::string_view plan,
                                                             const std::vector<std::string_view>& handled) const;
    /// A plan's decisions in the order of agents(), as indexes into the behaviours of plan(). Its
    /// elements may move when agents() changes, and at the next tick, poll or close.
    [[nodiscard]] const std::vector<std::uint16_t>& behaviours(std::string_view plan) const;
    /// The version that made the latest decisions, or null for a plan not fetched. It lasts until the next
    /// use_plan, tick, poll or close.
    [[nodiscard]] const PlanInfo* plan(std::string_view name) const;

    /// The tick of the latest decisions.
    [[nodiscard]] std::uint64_t latest_tick() const;
    /// Ticks up to this one would survive the loss of both server and game. In-process it is 0.
    [[nodiscard]] std::uint64_t durable_tick() const;

    /// The world at latest_tick(), without what has collected since. It waits for a server that is away.
    /// No frame may be in flight, so first tick until none is.
    Result<std::vector<std::uint8_t>> save();

    /// Waits until every tick sent is durable. What has collected since the last is not sent. Whatever
    /// the result, the world is then over for this client.
    Result<> close();

private:
    friend class Client;
    class State;

    explicit World(std::unique_ptr<State> state);
    static Result<World> open(std::uint64_t client, std::string_view name, const OpenOptions& options);

    std::unique_ptr<State> state_;
};

} // namespace ergo
