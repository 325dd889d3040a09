#include "ergo/world.h"

#include <deque>

#include "arguments.h"
#include "handle.h"
#include "mirror.h"
#include "records.h"

namespace ergo {

using detail::outcome;
using detail::Text;

namespace {

using OnNotice = std::function<void(const Notice&)>;

void pass_on(void* on_notice, const ErgoNotice* notice) {
    (*static_cast<OnNotice*>(on_notice))(detail::copy(*notice));
}

std::vector<Decision> listed(ErgoCode (*list)(ErgoHandle, ErgoText, ErgoDecisions*), ErgoHandle world,
                             std::string_view layer) {
    ErgoDecisions decisions{};
    list(world, Text(layer), &decisions);
    return detail::copy(decisions);
}

ErgoProgress progress(ErgoHandle world) {
    ErgoProgress progress{};
    ergo_world_progress(world, &progress);
    return progress;
}

/// A null array has no values, whatever its count.
std::size_t length(const void* values, std::size_t count) {
    return values != nullptr ? count : 0;
}

} // namespace

class World::State {
public:
    State(ErgoHandle world, std::unique_ptr<OnNotice> callback)
        : on_notice(std::move(callback)), handle(world), agents(world), behaviours(world) {}

    /// After a call that may have taken an answer. Agents move only when that is a rejection.
    ErgoCode follow_answer(ErgoCode code) {
        behaviours.copy_again();
        if (code == ERGO_REJECTED) {
            agents.copy_again();
        }
        return code;
    }

    /// After a call that may have moved any agents.
    ErgoCode follow_moves(ErgoCode code) {
        if (code == ERGO_OK) {
            behaviours.copy_again();
            agents.copy_again();
        }
        return code;
    }

    /// First, so that it outlasts the handle.
    std::unique_ptr<OnNotice> on_notice;
    detail::Handle handle;
    detail::Mirror<AgentId, &ErgoAgents::ids> agents;
    detail::Mirror<std::uint16_t, &ErgoAgents::behaviours> behaviours;
    std::map<std::string, PlanInfo, std::less<>> plans;
};

World::World(std::unique_ptr<State> state) : state_(std::move(state)) {}
World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

Result<World> World::open(std::uint64_t client, std::string_view name, const OpenOptions& options) {
    if (options.max_in_flight == 0) {
        return Error{ErrorKind::Mistake, "max_in_flight must be at least 1"};
    }
    // A deque's elements stay where they are.
    std::deque<Text> names;
    std::vector<ErgoPlanVersion> plans;
    plans.reserve(options.plans.size());
    for (const PlanVersion& plan : options.plans) {
        plans.push_back({names.emplace_back(plan.name), plan.version});
    }
    auto on_notice = std::make_unique<OnNotice>(options.on_notice);

    ErgoOpenOptions given{};
    given.size = sizeof given;
    given.plans = plans.data();
    given.plan_count = plans.size();
    given.mode = static_cast<std::int32_t>(options.mode);
    given.max_in_flight = options.max_in_flight;
    given.seed = options.seed;
    given.tick_rate = options.tick_rate;
    given.ephemeral = options.ephemeral;
    given.stay_on_versions = !options.follow_plans;
    given.restart_on_reload = !options.keep_running;
    given.deadline_ms = detail::milliseconds(options.deadline);
    given.patience_ms = detail::milliseconds(options.patience);
    // No frame fits in one byte, and 0 would ask for the default.
    given.log_bytes = std::max<std::size_t>(options.log_bytes, 1);
    given.on_notice = options.on_notice ? pass_on : nullptr;
    given.context = on_notice.get();

    ErgoHandle world = 0;
    if (ergo_open(client, Text(name), &given, &world) != ERGO_OK) {
        return detail::last_error();
    }
    return World(std::make_unique<State>(world, std::move(on_notice)));
}

Result<> World::use_plan(std::string_view plan, std::uint64_t version) {
    return outcome(ergo_world_use_plan(state_->handle, Text(plan), version));
}

Result<> World::spawn(std::string_view plan, const std::vector<AgentId>& agents) {
    if (ergo_world_spawn(state_->handle, Text(plan), agents.data(), agents.size()) != ERGO_OK) {
        return detail::last_error();
    }
    state_->agents.follow_spawn(plan);
    state_->behaviours.follow_spawn(plan);
    return {};
}

Result<> World::despawn(AgentId agent) {
    ErgoText plan = nullptr;
    std::size_t position = 0;
    if (ergo_world_position(state_->handle, agent, &plan, &position) != ERGO_OK ||
        ergo_world_despawn(state_->handle, agent) != ERGO_OK) {
        return detail::last_error();
    }
    state_->agents.follow_despawn(plan, position);
    state_->behaviours.follow_despawn(plan, position);
    return {};
}

Result<> World::replan(std::string_view plan, const std::vector<AgentId>& agents) {
    return outcome(state_->follow_moves(ergo_world_replan(state_->handle, Text(plan), agents.data(), agents.size())));
}

Result<> World::set_label(AgentId agent, std::string_view label) {
    return outcome(ergo_world_set_label(state_->handle, agent, Text(label)));
}

Result<> World::pause(const std::vector<AgentId>& agents) {
    return outcome(ergo_world_pause(state_->handle, agents.data(), agents.size()));
}

Result<> World::resume(const std::vector<AgentId>& agents) {
    return outcome(ergo_world_resume(state_->handle, agents.data(), agents.size()));
}

Result<> World::export_agents(const std::vector<AgentId>& agents) {
    return outcome(state_->follow_moves(ergo_world_export(state_->handle, agents.data(), agents.size())));
}

std::vector<ExportedAgent> World::exported() const {
    std::vector<ExportedAgent> all(progress(state_->handle).exported);
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (ErgoBytes bytes{}; ergo_world_exported(state_->handle, index, &all[index].agent, &bytes) == ERGO_OK) {
            all[index].bytes = detail::take(bytes);
        }
    }
    return all;
}

Result<AgentId> World::import_agent(const std::vector<std::uint8_t>& bytes) {
    AgentId agent = 0;
    ErgoText plan = nullptr;
    std::size_t position = 0;
    if (ergo_world_import(state_->handle, bytes.data(), bytes.size(), &agent) != ERGO_OK ||
        ergo_world_position(state_->handle, agent, &plan, &position) != ERGO_OK) {
        return detail::last_error();
    }
    state_->agents.follow_spawn(plan);
    state_->behaviours.follow_spawn(plan);
    return agent;
}

const std::vector<AgentId>& World::agents(std::string_view plan) const {
    return state_->agents.of(plan);
}

Result<> World::set(AgentId agent, std::string_view sense, double value) {
    return outcome(ergo_world_set(state_->handle, agent, Text(sense), static_cast<float>(value)));
}

Result<> World::set(AgentId agent, std::string_view sense, std::string_view value) {
    return outcome(ergo_world_set_name(state_->handle, agent, Text(sense), Text(value)));
}

Result<> World::set(AgentId agent, std::string_view sense, Id id) {
    return outcome(ergo_world_set_id(state_->handle, agent, Text(sense), id.value));
}

Result<> World::event(AgentId agent, std::string_view event, const std::vector<NamedValue>& fields) {
    std::deque<Text> texts;
    std::vector<ErgoValue> given;
    for (const auto& [name, value] : fields) {
        ErgoValue& field = given.emplace_back(ErgoValue{texts.emplace_back(name), ERGO_VALUE_KIND_NUMBER, 0, 0, ""});
        if (const auto* id = std::get_if<Id>(&value)) {
            field.kind = ERGO_VALUE_KIND_ID;
            field.id = id->value;
        } else if (const auto* text = std::get_if<std::string>(&value)) {
            field.kind = ERGO_VALUE_KIND_TEXT;
            field.text = texts.emplace_back(*text);
        } else if (const auto* number = std::get_if<float>(&value)) {
            field.number = *number;
        }
    }
    return outcome(ergo_world_event(state_->handle, agent, Text(event), given.data(), given.size()));
}

Result<> World::set_world(std::string_view sense, double value) {
    return outcome(ergo_world_set_world(state_->handle, Text(sense), static_cast<float>(value)));
}

Result<> World::set_ids(std::string_view plan, std::string_view sense, const std::uint64_t* ids, std::size_t count) {
    return outcome(ergo_world_set_ids(state_->handle, Text(plan), Text(sense), ids, length(ids, count)));
}

Result<> World::set_all(std::string_view plan, std::string_view sense, Id id) {
    return outcome(ergo_world_set_all_id(state_->handle, Text(plan), Text(sense), id.value));
}

Result<> World::set_floats(std::string_view plan, std::string_view sense, const float* values, std::size_t count) {
    return outcome(ergo_world_set_floats(state_->handle, Text(plan), Text(sense), values, length(values, count)));
}

Result<> World::set_bools(std::string_view plan, std::string_view sense, const bool* values, std::size_t count) {
    return outcome(ergo_world_set_bools(state_->handle, Text(plan), Text(sense), values, length(values, count)));
}

Result<> World::set_names(std::string_view plan, std::string_view sense, const std::string_view* values,
                          std::size_t count) {
    const std::vector<Text> copies(values, values + length(values, count));
    const std::vector<ErgoText> names(copies.begin(), copies.end());
    return outcome(ergo_world_set_names(state_->handle, Text(plan), Text(sense), names.data(), names.size()));
}

Result<> World::set_all(std::string_view plan, std::string_view sense, double value) {
    return outcome(ergo_world_set_all(state_->handle, Text(plan), Text(sense), static_cast<float>(value)));
}

Result<> World::set_all(std::string_view plan, std::string_view sense, std::string_view value) {
    return outcome(ergo_world_set_all_name(state_->handle, Text(plan), Text(sense), Text(value)));
}

Result<> World::signal(AgentId agent, SignalKind kind) {
    return outcome(ergo_world_signal(state_->handle, agent, static_cast<std::int32_t>(kind)));
}

Result<> World::signal(const Decision& decision, SignalKind kind) {
    const Text drive(decision.drive);
    ErgoDecision given{};
    given.agent = decision.agent;
    given.tick = decision.tick;
    given.drive = drive;
    return outcome(ergo_world_signal_for(state_->handle, &given, static_cast<std::int32_t>(kind)));
}

Result<> World::signal_drive(AgentId agent, std::string_view drive, SignalKind kind) {
    return outcome(ergo_world_signal_drive(state_->handle, agent, Text(drive), static_cast<std::int32_t>(kind)));
}

Result<> World::tick() {
    return outcome(state_->follow_answer(ergo_world_tick(state_->handle)));
}

Result<bool> World::send() {
    bool sent = false;
    return outcome(ergo_world_send(state_->handle, &sent), sent);
}

Result<bool> World::poll() {
    bool ticked = false;
    const ErgoCode code = ergo_world_poll(state_->handle, &ticked);
    if (code == ERGO_OK && !ticked) {
        return false;
    }
    return outcome(state_->follow_answer(code), true);
}

std::size_t World::in_flight() const {
    return progress(state_->handle).in_flight;
}

std::optional<Decision> World::decision(AgentId agent) const {
    return decision_in("", agent);
}

std::vector<Decision> World::decisions() const {
    return decisions_in("");
}

std::vector<Decision> World::started() const {
    return started_in("");
}

std::vector<Decision> World::stopped() const {
    return stopped_in("");
}

std::optional<Decision> World::decision_in(std::string_view layer, AgentId agent) const {
    ErgoDecision decision{};
    ergo_world_decision(state_->handle, Text(layer), agent, &decision);
    return decision.status != ERGO_STATUS_UNDECIDED ? std::optional(detail::copy(decision)) : std::nullopt;
}

std::vector<Decision> World::decisions_in(std::string_view layer) const {
    return listed(ergo_world_decisions, state_->handle, layer);
}

std::vector<Decision> World::started_in(std::string_view layer) const {
    return listed(ergo_world_started, state_->handle, layer);
}

std::vector<Decision> World::stopped_in(std::string_view layer) const {
    return listed(ergo_world_stopped, state_->handle, layer);
}

std::vector<Message> World::emitted() const {
    ErgoMessages messages{};
    ergo_world_emitted(state_->handle, &messages);
    return detail::copy(messages);
}

Result<std::vector<std::string>> World::unhandled(std::string_view plan,
                                                  const std::vector<std::string_view>& handled) const {
    const std::vector<Text> copies(handled.begin(), handled.end());
    const std::vector<ErgoText> given(copies.begin(), copies.end());
    ErgoNames names{};
    if (ergo_world_unhandled(state_->handle, Text(plan), given.data(), given.size(), &names) != ERGO_OK) {
        return detail::last_error();
    }
    return std::vector<std::string>(names.items, names.items + names.count);
}

const std::vector<std::uint16_t>& World::behaviours(std::string_view plan) const {
    return state_->behaviours.of(plan);
}

const PlanInfo* World::plan(std::string_view name) const {
    ErgoPlan plan{};
    if (ergo_world_plan(state_->handle, Text(name), &plan) != ERGO_OK) {
        return nullptr;
    }
    PlanInfo& known = state_->plans[plan.name];
    if (known.version != plan.version) {
        known = detail::copy(plan);
    }
    return &known;
}

std::uint64_t World::latest_tick() const {
    return progress(state_->handle).latest_tick;
}

std::uint64_t World::durable_tick() const {
    return progress(state_->handle).durable_tick;
}

Result<std::vector<std::uint8_t>> World::save() {
    ErgoBytes saved{};
    return detail::take(ergo_world_save(state_->handle, &saved), saved);
}

Result<> World::close() {
    return outcome(state_->follow_answer(ergo_world_close(state_->handle)));
}

} // namespace ergo
