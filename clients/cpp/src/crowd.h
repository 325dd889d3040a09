#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "messages.h"
#include "senses.h"

namespace ergo::detail {

/// The agents of one plan, in the order of their arrays, with their latest decisions.
struct Crowd {
    /// Finds an agent that is still the one that was sent.
    using PositionOf = std::function<std::optional<std::size_t>(AgentId)>;

    explicit Crowd(const Plan& first);

    /// Gives the agent's position.
    std::size_t add(AgentId agent);
    /// The last agent takes the position.
    void remove(std::size_t position);

    /// A world takes up a plan only when it first has agents for it.
    [[nodiscard]] bool takes_part() const { return server_plan || !agents.empty(); }

    Batch take_batch();
    /// Queues a rejected batch's arrays, unless the game has set newer ones.
    void take_back(Batch& batch, const PositionOf& position_of);
    /// Renumbers a named value of the frame last sent for the version that the next frame is for.
    [[nodiscard]] float as_now(const Sense& sense, float sent) const;
    void take_decisions(BatchDecisions& batch, const PositionOf& position_of);

    [[nodiscard]] std::optional<Decision> decision(std::size_t position) const;
    void list_decisions(std::vector<Decision>& list, bool only_started) const;

    /// The version that the next frame is for.
    Plan plan;
    /// The version that the frame in flight is for.
    Plan sent_plan;
    /// The version that the world uses, which made `behaviours`. Null until it uses one.
    Plan server_plan;
    /// The game chose the version, so newer ones are not followed.
    bool pinned = false;
    /// A version that the server would not move to.
    std::uint64_t refused_version = 0;
    Senses senses;
    /// The drives of earlier versions, which a running game may go on signalling.
    std::set<std::string, std::less<>> former_drives;
    std::vector<AgentId> agents;
    std::vector<std::uint16_t> behaviours;
    std::vector<std::uint8_t> started;
    /// The ids of the last batch sent, and whether `agents` still equals them.
    std::vector<AgentId> sent_agents;
    bool order_as_sent = false;
};

} // namespace ergo::detail
