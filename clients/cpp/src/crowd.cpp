#include "crowd.h"

#include <algorithm>

namespace ergo::detail {

Crowd::Crowd(const Plan& first) : plan(first), sent_plan(first) {
    senses.follow(*plan);
}

std::size_t Crowd::add(AgentId agent) {
    const std::size_t position = agents.size();
    agents.push_back(agent);
    behaviours.push_back(World::undecided);
    started.push_back(0);
    for (Sense& sense : senses) {
        if (sense.array) {
            sense.array->put(position, sense.info.start);
        }
    }
    order_as_sent = false;
    return position;
}

void Crowd::remove(std::size_t position) {
    swap_remove(agents, position);
    swap_remove(behaviours, position);
    swap_remove(started, position);
    for (Sense& sense : senses) {
        if (sense.array) {
            sense.array->remove(position);
        }
    }
    order_as_sent = false;
}

Batch Crowd::take_batch() {
    Batch batch{plan->name, {}, std::exchange(order_as_sent, true), senses.take_columns()};
    if (!batch.same_agents) {
        batch.agents = sent_agents = agents;
    }
    sent_plan = plan;
    return batch;
}

void Crowd::take_back(Batch& batch, const PositionOf& position_of) {
    for (Column& column : batch.columns) {
        Sense& sense = senses[senses.number(plan->name, column.sense).value()];
        if (sense.array) {
            continue;
        }
        sense.array.emplace(std::vector<float>(agents.size(), sense.info.start));
        const std::vector<float>& values = column.values.as_floats();
        for (std::size_t sent = 0; sent < values.size(); ++sent) {
            if (const auto position = position_of(sent_agents[sent])) {
                sense.array->put(*position, as_now(sense, values[sent]));
            }
        }
    }
}

float Crowd::as_now(const Sense& sense, float sent) const {
    const SenseInfo* before = plan != sent_plan ? find_sense(*sent_plan, sense.info.name) : nullptr;
    return before != nullptr && are_renumbered(*before, sense.info) ? renumbered(sent, *before, sense.info) : sent;
}

void Crowd::take_decisions(BatchDecisions& batch, const PositionOf& position_of) {
    server_plan = sent_plan;
    if (order_as_sent && batch.behaviours.size() == agents.size() && batch.started.size() == agents.size()) {
        behaviours.swap(batch.behaviours);
        started.swap(batch.started);
        return;
    }
    const std::size_t count = std::min({sent_agents.size(), batch.behaviours.size(), batch.started.size()});
    for (std::size_t sent = 0; sent < count; ++sent) {
        // An undecided agent may be a new one that has taken the old one's id.
        const bool unmoved =
            sent < agents.size() && agents[sent] == sent_agents[sent] && behaviours[sent] != World::undecided;
        if (const auto position = unmoved ? sent : position_of(sent_agents[sent])) {
            behaviours[*position] = batch.behaviours[sent];
            started[*position] = batch.started[sent];
        }
    }
}

std::optional<Decision> Crowd::decision(std::size_t position) const {
    if (!server_plan || behaviours[position] >= server_plan->behaviours.size()) {
        return std::nullopt;
    }
    const Behaviour& behaviour = server_plan->behaviours[behaviours[position]];
    return Decision{agents[position], behaviour.status, behaviour.drive, behaviour.action, started[position] != 0};
}

void Crowd::list_decisions(std::vector<Decision>& list, bool only_started) const {
    for (std::size_t position = 0; position < started.size(); ++position) {
        if (only_started && started[position] == 0) {
            continue;
        }
        if (const auto decided = decision(position)) {
            list.push_back(*decided);
        }
    }
}

} // namespace ergo::detail
