#include "wire.h"

#include <algorithm>
#include <cstring>

#include "ergo/v1/arbiter.pb.h"
#include "errors.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Arrays go on the wire as they lie in memory, which must be little-endian."
#endif

namespace ergo::detail::wire {
namespace {

/// Half of the lowest limit that a server can put on a message.
constexpr std::size_t chunk_bytes = std::size_t{64} << 10U;

Bytes encoded(const google::protobuf::MessageLite& message) {
    return std::make_shared<const std::string>(message.SerializeAsString());
}

Error garbled() {
    return {ErrorKind::Refused, "the server's answer cannot be decoded", static_cast<int>(Code::Internal)};
}

template <typename T> std::string packed(const std::vector<T>& values) {
    return values.empty() ? std::string()
                          : std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

template <typename T> std::vector<T> unpacked(const std::string& bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) {
        std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    }
    return values;
}

template <typename Message> Behaviour behaviour_in(const Message& message) {
    return {static_cast<AgentStatus>(message.status()), message.drive(), message.action()};
}

Plan read(const v1::PlanInfo& message) {
    PlanInfo plan{message.name(), message.version(), {}, {}};
    for (const auto& sense : message.senses()) {
        plan.senses.push_back({sense.name(), sense.start(), {sense.choices().begin(), sense.choices().end()}});
    }
    for (const auto& behaviour : message.behaviours()) {
        plan.behaviours.push_back(behaviour_in(behaviour));
    }
    return std::make_shared<const PlanInfo>(std::move(plan));
}

Opened read(const v1::Opened& message) {
    Opened opened{message.tick(), message.durable_tick(), message.ephemeral(), {}};
    for (const auto& population : message.populations()) {
        opened.populations.push_back({read(population.plan()), unpacked<AgentId>(population.agents())});
    }
    return opened;
}

Decisions read(const v1::Decisions& message) {
    Decisions decisions{message.tick(), message.durable_tick(), {}, {}, {}};
    for (const auto& batch : message.batches()) {
        decisions.batches.push_back(
            {unpacked<std::uint16_t>(batch.behaviours()), unpacked<std::uint8_t>(batch.started())});
    }
    for (const auto& problem : message.problems()) {
        Notice& notice = decisions.problems.emplace_back(make_notice(NoticeKind::Problem, problem.message()));
        notice.problem = static_cast<ProblemKind>(problem.kind());
        notice.agent = problem.agent();
    }
    if (const auto listed = static_cast<std::uint32_t>(message.problems_size()); message.problem_count() > listed) {
        const std::uint32_t more = message.problem_count() - listed;
        const std::string text = "and " + std::to_string(more) + " more problems";
        decisions.problems.emplace_back(make_notice(NoticeKind::MoreProblems, text)).count = more;
    }
    for (const auto& plan : message.newer_plan_details()) {
        decisions.newer_plans.push_back(read(plan));
    }
    return decisions;
}

void write(const PlanVersion& plan, v1::PlanVersion& message) {
    message.set_name(plan.name);
    message.set_version(plan.version);
}

void write(const Spawn& spawn, v1::Spawn& message) {
    message.set_plan(spawn.plan);
    message.mutable_agents()->Add(spawn.agents.begin(), spawn.agents.end());
}

void write(const Batch& batch, v1::Batch& message) {
    message.set_plan(batch.plan);
    message.set_agents(packed(batch.agents));
    message.set_same_agents(batch.same_agents);
    for (const Column& column : batch.columns) {
        v1::Column& added = *message.add_columns();
        added.set_sense(column.sense);
        added.set_floats(packed(column.values.floats()));
        added.set_bools(packed(column.values.bools()));
    }
}

void write(const AgentSenses& row, v1::AgentSenses& message) {
    message.set_agent(row.agent);
    for (const auto& [sense, value] : row.senses) {
        (*message.mutable_senses())[sense] = value;
    }
}

void write(const Signal& signal, v1::Signal& message) {
    message.set_agent(signal.agent);
    message.set_kind(static_cast<v1::SignalKind>(signal.kind));
    message.set_drive(signal.drive);
    message.set_tick(signal.tick);
}

template <typename T, typename Field> void write_all(const std::vector<T>& items, Field* field) {
    for (const T& item : items) {
        write(item, *field->Add());
    }
}

} // namespace

Bytes open_request(const std::string& world, const OpenOptions& options, std::uint64_t lease, bool resuming) {
    v1::RunRequest request;
    v1::Open& open = *request.mutable_open();
    open.set_world(world);
    open.set_mode(resuming ? v1::OPEN_MODE_RESUME : static_cast<v1::OpenMode>(options.mode));
    open.set_seed(options.seed);
    open.set_tick_rate(options.tick_rate);
    open.set_ephemeral(options.ephemeral);
    open.set_lease(lease);
    open.set_list_agents(!resuming);
    open.set_describe_newer_plans(options.follow_plans);
    return encoded(request);
}

Bytes frame_request(const Frame& frame, std::uint64_t tick) {
    v1::RunRequest request;
    v1::Frame& message = *request.mutable_frame();
    message.set_tick(tick);
    message.mutable_despawn()->Add(frame.despawn.begin(), frame.despawn.end());
    write_all(frame.plans, message.mutable_plans());
    write_all(frame.spawn, message.mutable_spawn());
    write_all(frame.batches, message.mutable_batches());
    write_all(frame.agents, message.mutable_agents());
    write_all(frame.signals, message.mutable_signals());
    return encoded(request);
}

Result<Response> run_response(const std::string& bytes) {
    v1::RunResponse response;
    if (!response.ParseFromString(bytes)) {
        return garbled();
    }
    switch (response.response_case()) {
    case v1::RunResponse::kOpened:
        return Response(read(response.opened()));
    case v1::RunResponse::kDecisions:
        return Response(read(response.decisions()));
    case v1::RunResponse::kRejected:
        return Response(Error{ErrorKind::Rejected, "the frame was rejected: " + response.rejected().message(), 0,
                              static_cast<RejectReason>(response.rejected().reason())});
    default:
        return garbled();
    }
}

Bytes get_plan_request(std::string_view name, std::uint64_t version) {
    v1::GetPlanRequest request;
    write(PlanVersion{std::string(name), version}, *request.mutable_plan());
    return encoded(request);
}

Result<Plan> get_plan_response(const std::string& bytes) {
    v1::GetPlanResponse response;
    if (!response.ParseFromString(bytes)) {
        return garbled();
    }
    return read(response.plan());
}

Bytes put_plan_request(std::string_view source, std::string_view file_name, const UsedFiles& files) {
    v1::PutPlanRequest request;
    request.set_source(std::string(source));
    request.set_file_name(std::string(file_name));
    request.mutable_files()->insert(files.begin(), files.end());
    return encoded(request);
}

Result<StoredPlan> put_plan_response(const std::string& bytes) {
    v1::PutPlanResponse response;
    if (!response.ParseFromString(bytes)) {
        return garbled();
    }
    return StoredPlan{*read(response.plan()), {response.warnings().begin(), response.warnings().end()}};
}

Bytes explain_request(std::string_view world, AgentId agent) {
    v1::ExplainRequest request;
    request.set_world(std::string(world));
    request.set_agent(agent);
    return encoded(request);
}

Result<Explanation> explain_response(const std::string& bytes) {
    v1::ExplainResponse response;
    if (!response.ParseFromString(bytes)) {
        return garbled();
    }
    Explanation said;
    said.tick = response.tick();
    said.plan = response.plan();
    said.plan_version = response.plan_version();
    said.behaviour = behaviour_in(response.decision());
    said.started = response.decision().started();
    for (const auto& sense : response.senses()) {
        said.senses[sense.first] = sense.second;
    }
    for (const auto& drive : response.drives()) {
        const auto verdict =
            drive.behind_uninterruptible() ? Verdict::Uninterruptible : static_cast<Verdict>(drive.verdict());
        said.drives.push_back(
            {drive.name(), verdict, drive.armed(), drive.urgent(), drive.activation(), drive.stickiness()});
    }
    return said;
}

Bytes export_request(std::string_view world) {
    v1::ExportWorldRequest request;
    request.set_world(std::string(world));
    return encoded(request);
}

Result<std::vector<std::uint8_t>> export_responses(const std::vector<std::string>& parts) {
    std::vector<std::uint8_t> saved;
    for (const std::string& part : parts) {
        v1::ExportWorldResponse response;
        if (!response.ParseFromString(part)) {
            return garbled();
        }
        saved.insert(saved.end(), response.chunk().begin(), response.chunk().end());
    }
    return saved;
}

std::vector<Bytes> import_requests(std::string_view world, const std::vector<std::uint8_t>& saved, bool replace) {
    v1::ImportWorldRequest heading;
    heading.set_world(std::string(world));
    heading.set_replace(replace);
    std::vector<Bytes> requests{encoded(heading)};
    for (std::size_t offset = 0; offset < saved.size(); offset += chunk_bytes) {
        v1::ImportWorldRequest part;
        part.set_chunk(&saved[offset], std::min(chunk_bytes, saved.size() - offset));
        requests.push_back(encoded(part));
    }
    return requests;
}

Result<std::uint64_t> import_response(const std::string& bytes) {
    v1::ImportWorldResponse response;
    if (!response.ParseFromString(bytes)) {
        return garbled();
    }
    return response.world().tick();
}

} // namespace ergo::detail::wire
