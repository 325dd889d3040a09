#include "records.h"

#include "handle.h"

namespace ergo::detail {
namespace {

static_assert(static_cast<int>(NoticeKind::OneFrameAtATime) == ERGO_NOTICE_KIND_ONE_FRAME_AT_A_TIME);

template <typename From, typename To>
std::vector<To> copy_each(const From* items, std::size_t count, To (*one)(const From&)) {
    std::vector<To> copies;
    copies.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
        copies.push_back(one(items[index]));
    }
    return copies;
}

Behaviour copy_behaviour(const ErgoBehaviour& behaviour) {
    return {static_cast<AgentStatus>(behaviour.status), behaviour.drive, behaviour.action};
}

SenseInfo copy_sense(const ErgoSense& sense) {
    return {sense.name, sense.start, {sense.choices, sense.choices + sense.choice_count}};
}

DriveReport copy_report(const ErgoDriveReport& drive) {
    const auto verdict = drive.behind_uninterruptible ? Verdict::Uninterruptible : static_cast<Verdict>(drive.verdict);
    return {drive.name, verdict, drive.armed, drive.urgent, drive.activation, drive.stickiness};
}

} // namespace

Decision copy(const ErgoDecision& decision) {
    const auto status = static_cast<AgentStatus>(decision.status);
    return {decision.agent, status, decision.drive, decision.action, decision.started, decision.tick};
}

std::vector<Decision> copy(const ErgoDecisions& list) {
    return copy_each<ErgoDecision, Decision>(list.items, list.count, copy);
}

Notice copy(const ErgoNotice& notice) {
    return {static_cast<NoticeKind>(notice.kind),
            notice.message,
            static_cast<ProblemKind>(notice.problem),
            notice.agent,
            notice.count,
            notice.plan,
            notice.version,
            notice.sense,
            notice.value,
            notice.drive,
            notice.steps,
            notice.tick_rate,
            notice.asked_tick_rate};
}

PlanInfo copy(const ErgoPlan& plan) {
    return {plan.name, plan.version, copy_each(plan.senses, plan.sense_count, copy_sense),
            copy_each(plan.behaviours, plan.behaviour_count, copy_behaviour)};
}

StoredPlan take(const ErgoPlan& plan) {
    const Handle memory(plan.memory);
    return {copy(plan), {plan.warnings, plan.warnings + plan.warning_count}};
}

Explanation take(const ErgoExplanation& said) {
    const Handle memory(said.memory);
    std::map<std::string, float> senses;
    for (std::size_t index = 0; index < said.sense_count; ++index) {
        senses.emplace(said.senses[index].name, said.senses[index].value);
    }
    return {said.tick,
            said.plan,
            said.plan_version,
            copy_behaviour(said.behaviour),
            said.started,
            std::move(senses),
            copy_each(said.drives, said.drive_count, copy_report)};
}

std::vector<std::uint8_t> take(const ErgoBytes& bytes) {
    const Handle memory(bytes.memory);
    return {bytes.data, bytes.data + bytes.length};
}

} // namespace ergo::detail
