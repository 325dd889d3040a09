#include "outbox.h"

#include <algorithm>
#include <unordered_set>

namespace ergo::detail {
namespace {

template <typename T, typename Test> void erase_where(std::vector<T>& items, Test test) {
    items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

bool is_urgency(const Signal& signal) {
    return signal.kind == SignalKind::Urgent || signal.kind == SignalKind::Calm;
}

/// Within one frame the server lets Urgent win over Calm; between two calls, the later should.
bool supersedes(const Signal& later, const Signal& earlier) {
    const bool repeats = later.kind == earlier.kind && later.tick == earlier.tick;
    return later.drive == earlier.drive && (repeats || (is_urgency(later) && is_urgency(earlier)));
}

} // namespace

void Outbox::Pending::unset(std::size_t sense) {
    erase_where(senses, [sense](const auto& entry) { return entry.first == sense; });
}

Crowd* Outbox::find_crowd(std::string_view plan) {
    for (Crowd& crowd : crowds_) {
        if (crowd.plan->name == plan) {
            return &crowd;
        }
    }
    return nullptr;
}

const Seat* Outbox::find_seat(AgentId agent) const {
    const auto found = seats_.find(agent);
    return found == seats_.end() ? nullptr : &found->second;
}

const Seat* Outbox::find_sent(AgentId agent) const {
    const Seat* seat = find_seat(agent);
    return seat != nullptr && seat->sent ? seat : nullptr;
}

Crowd::PositionOf Outbox::position_finder() const {
    return [this](AgentId agent) {
        const Seat* seat = find_sent(agent);
        return seat != nullptr ? std::optional(seat->position) : std::nullopt;
    };
}

void Outbox::add(Crowd& crowd, AgentId agent, bool sent) {
    seats_[agent] = {&crowd, crowd.add(agent), sent};
    if (!sent) {
        spawn_.push_back(agent);
    }
}

void Outbox::despawn(AgentId agent) {
    if (find_sent(agent) != nullptr) {
        despawn_.push_back(agent);
    }
    forget(agent);
}

void Outbox::forget(AgentId agent) {
    const Seat seat = seats_.at(agent);
    seats_.at(seat.crowd->agents.back()).position = seat.position;
    seat.crowd->remove(seat.position);
    seats_.erase(agent);
    pending_.erase(agent);
}

void Outbox::set(const Seat& seat, std::size_t sense, float value) {
    if (auto& array = seat.crowd->senses[sense].array) {
        array->put(seat.position, value);
        return;
    }
    Pending& pending = pending_[seat.crowd->agents[seat.position]];
    pending.unset(sense);
    pending.senses.emplace_back(sense, value);
}

void Outbox::set_array(Crowd& crowd, std::size_t sense, SenseArray array) {
    crowd.senses[sense].array = std::move(array);
    for (auto& [agent, pending] : pending_) {
        if (!pending.senses.empty() && seats_.at(agent).crowd == &crowd) {
            pending.unset(sense);
        }
    }
}

void Outbox::signal(Signal signal) {
    std::vector<Signal>& signals = pending_[signal.agent].signals;
    erase_where(signals, [&signal](const Signal& earlier) { return supersedes(signal, earlier); });
    signals.push_back(std::move(signal));
}

void Outbox::change_plan(Crowd& crowd, const Plan& plan) {
    const auto changed = crowd.senses.follow(*plan);
    for (const Behaviour& behaviour : crowd.plan->behaviours) {
        if (!behaviour.drive.empty()) {
            crowd.former_drives.insert(behaviour.drive);
        }
    }
    crowd.plan = plan;
    for (auto& [agent, pending] : pending_) {
        if (seats_.at(agent).crowd != &crowd) {
            continue;
        }
        for (auto& [sense, value] : pending.senses) {
            if (const auto before = changed.find(sense); before != changed.end()) {
                value = renumbered(value, before->second, crowd.senses[sense].info);
            }
        }
    }
}

Frame Outbox::take_frame() {
    Frame frame;
    frame.despawn = std::exchange(despawn_, {});
    std::map<const Crowd*, std::vector<AgentId>> spawns;
    for (const AgentId agent : std::exchange(spawn_, {})) {
        const auto found = seats_.find(agent);
        if (found != seats_.end() && !std::exchange(found->second.sent, true)) {
            spawns[found->second.crowd].push_back(agent);
        }
    }
    batches_.clear();
    for (Crowd& crowd : crowds_) {
        if (!crowd.takes_part()) {
            continue;
        }
        // Always an exact version, since "the latest" could mean another when the frame is sent again.
        if (!crowd.server_plan || crowd.server_plan->version != crowd.plan->version) {
            frame.plans.push_back({crowd.plan->name, crowd.plan->version});
        }
        if (const auto found = spawns.find(&crowd); found != spawns.end()) {
            frame.spawn.push_back({crowd.plan->name, std::move(found->second)});
        }
        frame.batches.push_back(crowd.take_batch());
        batches_.push_back(&crowd);
    }
    take_pending(frame);
    return frame;
}

void Outbox::take_pending(Frame& frame) {
    for (auto& [agent, pending] : std::exchange(pending_, {})) {
        std::move(pending.signals.begin(), pending.signals.end(), std::back_inserter(frame.signals));
        AgentSenses row{agent, {}};
        for (const auto& [number, value] : pending.senses) {
            if (const Sense& sense = seats_.at(agent).crowd->senses[number]; sense.in_plan) {
                row.senses.emplace_back(sense.info.name, value);
            }
        }
        if (!row.senses.empty()) {
            frame.agents.push_back(std::move(row));
        }
    }
}

void Outbox::take_decisions(std::vector<BatchDecisions>& batches) {
    for (std::size_t number = 0; number < std::min(batches.size(), batches_.size()); ++number) {
        batches_[number]->take_decisions(batches[number], position_finder());
    }
}

void Outbox::take_back(Frame& frame) {
    undo_spawns(frame);
    despawn_.insert(despawn_.end(), frame.despawn.begin(), frame.despawn.end());
    if (!frame.spawn.empty() || !frame.plans.empty()) {
        queue_again(frame);
    }
    for (Crowd* crowd : std::exchange(batches_, {})) {
        crowd->order_as_sent = false;
        if (frame.spawn.empty() && crowd->server_plan && crowd->server_plan->version != crowd->sent_plan->version) {
            crowd->refused_version = crowd->sent_plan->version;
            change_plan(*crowd, crowd->server_plan);
        }
    }
}

void Outbox::undo_spawns(const Frame& frame) {
    std::unordered_set<AgentId> spawned;
    for (const Spawn& spawn : frame.spawn) {
        for (const AgentId agent : spawn.agents) {
            spawned.insert(agent);
            if (find_sent(agent) != nullptr) {
                forget(agent);
            }
        }
    }
    erase_where(despawn_, [&spawned](AgentId agent) { return spawned.count(agent) != 0; });
}

/// What the game has set since wins.
void Outbox::queue_again(Frame& frame) {
    auto newer = std::exchange(pending_, {});
    for (const AgentSenses& row : frame.agents) {
        const Seat* seat = find_sent(row.agent);
        if (seat == nullptr) {
            continue;
        }
        for (const auto& [name, value] : row.senses) {
            const std::size_t sense = seat->crowd->senses.number(seat->crowd->plan->name, name).value();
            if (!seat->crowd->senses[sense].array) {
                set(*seat, sense, seat->crowd->as_now(seat->crowd->senses[sense], value));
            }
        }
    }
    for (std::size_t number = 0; number < batches_.size(); ++number) {
        batches_[number]->take_back(frame.batches[number], position_finder());
    }
    for (Signal& older : frame.signals) {
        if (find_sent(older.agent) != nullptr) {
            signal(std::move(older));
        }
    }
    for (auto& [agent, pending] : newer) {
        for (const auto& [sense, value] : pending.senses) {
            set(seats_.at(agent), sense, value);
        }
        for (Signal& later : pending.signals) {
            signal(std::move(later));
        }
    }
}

} // namespace ergo::detail
