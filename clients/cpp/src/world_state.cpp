#include "world_state.h"

#include <algorithm>
#include <cstdio>
#include <set>

namespace ergo {

using detail::Crowd;
using detail::Deadline;
using detail::in_quotes;
using detail::Plan;

namespace {

detail::Notify to_standard_error(std::string_view world) {
    return [name = in_quotes(world)](const Notice& notice) {
        (void)std::fprintf(stderr, "ergo: world %s: %s\n", name.c_str(), notice.message.c_str());
    };
}

Notice plan_notice(NoticeKind kind, const PlanInfo& plan, const std::string& message) {
    Notice notice = detail::make_notice(kind, message);
    notice.plan = plan.name;
    notice.version = plan.version;
    return notice;
}

void announce_losses(const SenseInfo& sense, const PlanInfo& after, const detail::Notify& notify) {
    const std::string plan = "the plan " + in_quotes(after.name);
    const std::string name = "the sense " + in_quotes(sense.name);
    const SenseInfo* kept = detail::find_sense(after, sense.name);
    if (kept == nullptr) {
        Notice notice = plan_notice(NoticeKind::SenseRemoved, after, plan + " no longer has " + name);
        notice.sense = sense.name;
        notify(notice);
        return;
    }
    const std::string lacks = name + " of " + plan + " no longer has the value ";
    for (const std::string& value : sense.choices) {
        if (std::find(kept->choices.begin(), kept->choices.end(), value) == kept->choices.end()) {
            Notice notice = plan_notice(NoticeKind::ValueRemoved, after, lacks + in_quotes(value));
            notice.sense = sense.name;
            notice.value = value;
            notify(notice);
        }
    }
}

void announce_change(const PlanInfo& before, const PlanInfo& after, const detail::Notify& notify) {
    const std::string plan = "the plan " + in_quotes(after.name);
    const std::string moving = "moving to version " + std::to_string(after.version) + " of " + plan;
    notify(plan_notice(NoticeKind::PlanChanged, after, moving));
    for (const SenseInfo& sense : before.senses) {
        announce_losses(sense, after, notify);
    }
    // A drive has a behaviour for each of its actions, but gets one notice.
    std::set<std::string_view> settled;
    for (const Behaviour& behaviour : after.behaviours) {
        settled.insert(behaviour.drive);
    }
    const std::string lacks = plan + " no longer has the drive ";
    for (const Behaviour& behaviour : before.behaviours) {
        if (!behaviour.drive.empty() && settled.insert(behaviour.drive).second) {
            Notice notice = plan_notice(NoticeKind::DriveRemoved, after, lacks + in_quotes(behaviour.drive));
            notice.drive = behaviour.drive;
            notify(notice);
        }
    }
}

} // namespace

World::State::State(std::shared_ptr<detail::Connector> connector, std::string_view name, const OpenOptions& options)
    : connector_(std::move(connector)), wait_(options.deadline),
      notify_(options.on_notice ? options.on_notice : to_standard_error(name)),
      courier_(std::make_unique<detail::Courier>(connector_->endpoint(), std::string(name), options)) {}

Result<> World::State::open(const std::vector<PlanVersion>& plans) {
    const Deadline deadline = Deadline::after(wait_);
    // Fetched first, so that a misspelt plan does not cost another client its world.
    std::vector<std::pair<Plan, bool>> fetched;
    for (const PlanVersion& wanted : plans) {
        const auto plan = connector_->get_plan(wanted.name, wanted.version, deadline);
        if (!plan.ok()) {
            return plan.error();
        }
        fetched.emplace_back(plan.value(), wanted.version != 0);
    }
    const auto opened = courier_->open(deadline);
    if (!opened.ok()) {
        return opened.error();
    }
    latest_tick = opened_tick_ = opened.value().tick;
    durable_tick = opened.value().durable_tick;
    for (const detail::Population& population : opened.value().populations) {
        Crowd& crowd = outbox.add_crowd(population.plan);
        crowd.server_plan = population.plan;
        for (const AgentId agent : population.agents) {
            outbox.add(crowd, agent, true);
        }
    }
    for (const auto& [plan, pinned] : fetched) {
        // A resumed world goes on with the version that it has, until it hears of a newer one.
        if (pinned || outbox.find_crowd(plan->name) == nullptr) {
            adopt(plan, pinned);
        }
    }
    return {};
}

Result<> World::State::use_plan(std::string_view name, std::uint64_t version) {
    const auto plan = connector_->get_plan(name, version, Deadline::after(wait_));
    if (!plan.ok()) {
        return plan.error();
    }
    adopt(plan.value(), version != 0);
    return {};
}

void World::State::adopt(const Plan& plan, bool pinned) {
    Crowd* known = outbox.find_crowd(plan->name);
    Crowd& crowd = known != nullptr ? *known : outbox.add_crowd(plan);
    crowd.pinned = pinned;
    if (const Plan before = crowd.plan; before->version != plan->version) {
        outbox.change_plan(crowd, plan);
        announce_change(*before, *plan, notify_);
    }
}

Result<bool> World::State::send() {
    if (ended_) {
        return *ended_;
    }
    if (std::exchange(in_flight_, true)) {
        return false;
    }
    courier_->send(outbox.take_frame());
    return true;
}

Result<> World::State::tick() {
    const auto sent = send();
    return sent.ok() ? await(Deadline::after(wait_)) : sent.error();
}

Result<bool> World::State::poll() {
    if (ended_) {
        return *ended_;
    }
    auto answer = courier_->receive(Deadline::after({}), notify_);
    if (!answer) {
        return false;
    }
    const auto taken = take(*answer);
    return taken.ok() ? Result<bool>(true) : taken.error();
}

Result<> World::State::await(const Deadline& deadline) {
    auto answer = courier_->receive(deadline, notify_);
    return answer ? take(*answer) : detail::timed_out(deadline.wait);
}

Result<> World::State::take(detail::Answer& answer) {
    in_flight_ = false;
    if (!answer.outcome.ok()) {
        const Error& error = answer.outcome.error();
        if (error.is_final()) {
            ended_ = error;
        } else {
            outbox.take_back(answer.frame);
        }
        return error;
    }
    detail::Decisions& decisions = answer.outcome.value();
    latest_tick = decisions.tick;
    durable_tick = decisions.durable_tick;
    outbox.take_decisions(decisions.batches);
    for (const Notice& problem : decisions.problems) {
        notify_(problem);
    }
    for (const Plan& plan : decisions.newer_plans) {
        const Crowd* crowd = outbox.find_crowd(plan->name);
        if (crowd != nullptr && !crowd->pinned && crowd->refused_version != plan->version &&
            plan->version > crowd->plan->version) {
            adopt(plan, false);
        }
    }
    return {};
}

Result<> World::State::close() {
    if (ended_) {
        return *ended_;
    }
    auto outcome = finish_stream();
    courier_.reset();
    ended_ = Error{ErrorKind::Ended, "the world has been closed"};
    return outcome;
}

Result<> World::State::finish_stream() {
    const Deadline deadline = Deadline::after(wait_);
    auto last_frame = in_flight_ ? await(deadline) : Result<>();
    // After a rejection, the ticks before it are still worth making durable.
    if (!last_frame.ok() && last_frame.error().kind != ErrorKind::Rejected) {
        return last_frame;
    }
    courier_->send_close();
    const auto closed = courier_->receive(deadline, notify_);
    if (!closed) {
        return detail::timed_out(deadline.wait);
    }
    return closed->outcome.ok() ? last_frame : closed->outcome.error();
}

} // namespace ergo
