#include "records.h"

#include "handle.h"

namespace ergo::detail {
namespace {

static_assert(static_cast<int>(NoticeKind::ReloadRestarts) == ERGO_NOTICE_KIND_RELOAD_RESTARTS);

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
    return {static_cast<AgentStatus>(behaviour.status), behaviour.drive, behaviour.action, behaviour.layer};
}

SenseInfo copy_sense(const ErgoSense& sense) {
    return {sense.name,
            sense.start,
            {sense.choices, sense.choices + sense.choice_count},
            static_cast<SenseKind>(sense.kind)};
}

NamedValue copy_value(const ErgoValue& value) {
    switch (value.kind) {
    case ERGO_VALUE_KIND_ID:
        return {value.name, Id{value.id}};
    case ERGO_VALUE_KIND_TEXT:
        return {value.name, value.text};
    default:
        return {value.name, static_cast<double>(value.number)};
    }
}

Arguments copy_arguments(const ErgoValues& values) {
    return values.count == 0 ? Arguments() : Arguments{copy_each(values.items, values.count, copy_value)};
}

Message copy_message(const ErgoMessage& message) {
    return {message.agent, message.name, copy_arguments(message.arguments)};
}

LayerReport copy_layer(const ErgoLayerReport& layer) {
    return {copy_behaviour(layer.behaviour), layer.started, copy_arguments(layer.arguments)};
}

DriveReport copy_report(const ErgoDriveReport& drive) {
    auto verdict = drive.asks_for_ticket ? Verdict::NoTicket : static_cast<Verdict>(drive.verdict);
    verdict = drive.behind_uninterruptible ? Verdict::Uninterruptible : verdict;
    return {drive.name,       verdict,          drive.armed,      drive.urgent,
            drive.activation, drive.stickiness, drive.has_ticket, drive.layer};
}

template <typename T> std::map<std::string, T> by_name(const ErgoValues& values, T ErgoValue::*member) {
    std::map<std::string, T> named;
    for (std::size_t index = 0; index < values.count; ++index) {
        named.emplace(values.items[index].name, values.items[index].*member);
    }
    return named;
}

} // namespace

Decision copy(const ErgoDecision& decision) {
    const auto status = static_cast<AgentStatus>(decision.status);
    return {decision.agent,   status,        decision.drive, decision.action,
            decision.started, decision.tick, decision.layer, copy_arguments(decision.arguments)};
}

std::vector<Decision> copy(const ErgoDecisions& list) {
    return copy_each<ErgoDecision, Decision>(list.items, list.count, copy);
}

std::vector<Message> copy(const ErgoMessages& list) {
    return copy_each(list.items, list.count, copy_message);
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
    return {plan.name,
            plan.version,
            copy_each(plan.senses, plan.sense_count, copy_sense),
            copy_each(plan.behaviours, plan.behaviour_count, copy_behaviour),
            copy_each(plan.ids, plan.id_count, copy_sense),
            {plan.layers, plan.layers + plan.layer_count},
            {plan.messages, plan.messages + plan.message_count}};
}

StoredPlan take(const ErgoPlan& plan) {
    const Handle memory(plan.memory);
    return {copy(plan), {plan.warnings, plan.warnings + plan.warning_count}};
}

Explanation take(const ErgoExplanation& said) {
    const Handle memory(said.memory);
    return {said.tick,
            said.plan,
            said.plan_version,
            copy_behaviour(said.layers->behaviour),
            said.layers->started,
            by_name(said.senses, &ErgoValue::number),
            copy_each(said.drives, said.drive_count, copy_report),
            copy_each(said.layers, said.layer_count, copy_layer),
            by_name(said.ids, &ErgoValue::id),
            said.paused,
            said.label};
}

std::vector<std::uint8_t> take(const ErgoBytes& bytes) {
    const Handle memory(bytes.memory);
    return {bytes.data, bytes.data + bytes.length};
}

} // namespace ergo::detail
