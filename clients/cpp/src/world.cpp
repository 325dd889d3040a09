// Checks a game's calls before they reach the outbox.
#include "ergo/world.h"

#include <algorithm>
#include <unordered_set>

#include "world_state.h"

namespace ergo {

using detail::Crowd;
using detail::in_quotes;
using detail::mistake;
using detail::Outbox;
using detail::Seat;

namespace {

Error no_such_agent(AgentId agent) {
    return mistake("there is no agent " + std::to_string(agent));
}

Error not_fetched(std::string_view plan) {
    return mistake("this world has not fetched the plan " + in_quotes(plan) +
                   "; name it in OpenOptions::plans, or call use_plan");
}

template <typename ValueFor>
Result<> set_one(Outbox& outbox, AgentId agent, std::string_view sense, const ValueFor& value_for) {
    const Seat* seat = outbox.find_seat(agent);
    if (seat == nullptr) {
        return no_such_agent(agent);
    }
    const auto number = seat->crowd->senses.number(seat->crowd->plan->name, sense);
    if (!number.ok()) {
        return number.error();
    }
    const Result<float> value = value_for(seat->crowd->senses[number.value()]);
    if (!value.ok()) {
        return value.error();
    }
    outbox.set(*seat, number.value(), value.value());
    return {};
}

template <typename Stored, typename Given>
Result<> set_all(Outbox& outbox, std::string_view plan, std::string_view sense, const Given* values,
                 std::size_t count) {
    Crowd* crowd = outbox.find_crowd(plan);
    if (crowd == nullptr) {
        return not_fetched(plan);
    }
    const auto number = crowd->senses.number(plan, sense);
    if (!number.ok()) {
        return number.error();
    }
    if (const std::size_t given = values != nullptr ? count : 0; given != crowd->agents.size()) {
        return mistake(std::to_string(given) + " values of " + in_quotes(sense) + " were given for the " +
                       std::to_string(crowd->agents.size()) + " agents of " + in_quotes(plan));
    }
    std::vector<Stored> copy(values, values + crowd->agents.size());
    outbox.set_array(*crowd, number.value(), detail::SenseArray(std::move(copy)));
    return {};
}

std::vector<Decision> list_decisions(const Outbox& outbox, bool only_started) {
    std::vector<Decision> list;
    for (const Crowd& crowd : outbox.crowds()) {
        crowd.list_decisions(list, only_started);
    }
    return list;
}

template <typename T> const std::vector<T>& array_of(const Crowd* crowd, std::vector<T> Crowd::*array) {
    static const std::vector<T> none;
    return crowd != nullptr ? crowd->*array : none;
}

} // namespace

World::World(std::unique_ptr<State> state) : state_(std::move(state)) {}
World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

Result<World> World::open(const std::shared_ptr<detail::Connector>& connector, std::string_view name,
                          const OpenOptions& options) {
    auto state = std::make_unique<State>(connector, name, options);
    if (const auto opened = state->open(options.plans); !opened.ok()) {
        return opened.error();
    }
    return World(std::move(state));
}

Result<> World::use_plan(std::string_view plan, std::uint64_t version) {
    return state_->use_plan(plan, version);
}

Result<> World::spawn(std::string_view plan, const std::vector<AgentId>& agents) {
    Outbox& outbox = state_->outbox;
    Crowd* crowd = outbox.find_crowd(plan);
    if (crowd == nullptr) {
        return not_fetched(plan);
    }
    std::unordered_set<AgentId> seen;
    for (const AgentId agent : agents) {
        if (outbox.find_seat(agent) != nullptr || !seen.insert(agent).second) {
            return mistake("there is already an agent " + std::to_string(agent));
        }
    }
    for (const AgentId agent : agents) {
        outbox.add(*crowd, agent, false);
    }
    return {};
}

Result<> World::despawn(AgentId agent) {
    if (state_->outbox.find_seat(agent) == nullptr) {
        return no_such_agent(agent);
    }
    state_->outbox.despawn(agent);
    return {};
}

const std::vector<AgentId>& World::agents(std::string_view plan) const {
    return array_of(state_->outbox.find_crowd(plan), &Crowd::agents);
}

Result<> World::set(AgentId agent, std::string_view sense, double value) {
    return set_one(state_->outbox, agent, sense, [value](const detail::Sense&) { return static_cast<float>(value); });
}

Result<> World::set(AgentId agent, std::string_view sense, std::string_view value) {
    return set_one(state_->outbox, agent, sense, [value](const detail::Sense& it) { return it.value_named(value); });
}

Result<> World::set_floats(std::string_view plan, std::string_view sense, const float* values, std::size_t count) {
    return set_all<float>(state_->outbox, plan, sense, values, count);
}

Result<> World::set_bools(std::string_view plan, std::string_view sense, const bool* values, std::size_t count) {
    return set_all<std::uint8_t>(state_->outbox, plan, sense, values, count);
}

Result<> World::signal(AgentId agent, SignalKind kind) {
    if (state_->outbox.find_seat(agent) == nullptr) {
        return no_such_agent(agent);
    }
    const std::string_view drive = decision(agent).value_or(Decision()).drive;
    if (!drive.empty() || state_->just_opened()) {
        state_->outbox.signal({agent, kind, std::string(drive), state_->latest_tick});
    }
    return {};
}

Result<> World::signal_drive(AgentId agent, std::string_view drive, SignalKind kind) {
    const Seat* seat = state_->outbox.find_seat(agent);
    if (seat == nullptr) {
        return no_such_agent(agent);
    }
    const PlanInfo& plan = *seat->crowd->plan;
    const auto has_it = [drive](const Behaviour& behaviour) { return behaviour.drive == drive; };
    if (drive.empty() || std::none_of(plan.behaviours.begin(), plan.behaviours.end(), has_it)) {
        if (seat->crowd->former_drives.count(drive) != 0) {
            return {};
        }
        std::vector<std::string> known;
        for (const Behaviour& behaviour : plan.behaviours) {
            if (!behaviour.drive.empty()) {
                known.push_back(behaviour.drive);
            }
        }
        return detail::unknown_name("the plan " + in_quotes(plan.name), "drive", drive, known);
    }
    state_->outbox.signal({agent, kind, std::string(drive), state_->latest_tick});
    return {};
}

Result<> World::tick() {
    return state_->tick();
}

Result<bool> World::send() {
    return state_->send();
}

Result<bool> World::poll() {
    return state_->poll();
}

std::optional<Decision> World::decision(AgentId agent) const {
    const Seat* seat = state_->outbox.find_seat(agent);
    return seat != nullptr ? seat->crowd->decision(seat->position) : std::nullopt;
}

std::vector<Decision> World::decisions() const {
    return list_decisions(state_->outbox, false);
}

std::vector<Decision> World::started() const {
    return list_decisions(state_->outbox, true);
}

const std::vector<std::uint16_t>& World::behaviours(std::string_view plan) const {
    return array_of(state_->outbox.find_crowd(plan), &Crowd::behaviours);
}

const PlanInfo* World::plan(std::string_view name) const {
    const Crowd* crowd = state_->outbox.find_crowd(name);
    if (crowd == nullptr) {
        return nullptr;
    }
    return crowd->server_plan ? crowd->server_plan.get() : crowd->plan.get();
}

std::uint64_t World::latest_tick() const {
    return state_->latest_tick;
}

std::uint64_t World::durable_tick() const {
    return state_->durable_tick;
}

Result<> World::close() {
    return state_->close();
}

} // namespace ergo
