#include "ergo/client.h"

#include "connector.h"
#include "plan_files.h"
#include "wire.h"

namespace ergo {

namespace wire = detail::wire;

Client::Client(std::shared_ptr<detail::Connector> connector) : connector_(std::move(connector)) {}

Result<Client> Client::connect(std::string_view address, const ConnectOptions& options) {
    auto connector = detail::Connector::connect(address, options);
    if (!connector.ok()) {
        return connector.error();
    }
    return Client(std::move(connector).value());
}

Result<World> Client::open(std::string_view world, const OpenOptions& options) const {
    return World::open(connector_, world, options);
}

Result<StoredPlan> Client::put_plan(std::string_view source, std::string_view file_name) const {
    return put_plan_with(source, file_name, {});
}

Result<StoredPlan> Client::put_plan_with(std::string_view source, std::string_view file_name,
                                         const UsedFiles& files) const {
    const auto request = wire::put_plan_request(source, file_name, files);
    return detail::decode_one(connector_->ask("PutPlan", request, connector_->call_deadline()),
                              wire::put_plan_response);
}

Result<StoredPlan> Client::put_plan_file(std::string_view path) const {
    const auto texts = detail::read_plan(std::string(path));
    if (!texts.ok()) {
        return texts.error();
    }
    return put_plan_with(texts.value().source, path, texts.value().files);
}

Result<Explanation> Client::explain(std::string_view world, AgentId agent) const {
    const auto request = wire::explain_request(world, agent);
    return detail::decode_one(connector_->ask("Explain", request, connector_->call_deadline()), wire::explain_response);
}

Result<std::vector<std::uint8_t>> Client::save(std::string_view world) const {
    const auto parts = connector_->ask("ExportWorld", wire::export_request(world), connector_->call_deadline());
    if (!parts.ok()) {
        return parts.error();
    }
    return wire::export_responses(parts.value());
}

Result<std::uint64_t> Client::load(std::string_view world, const std::vector<std::uint8_t>& saved, bool replace) const {
    const auto requests = wire::import_requests(world, saved, replace);
    return detail::decode_one(connector_->ask_once("ImportWorld", requests), wire::import_response);
}

} // namespace ergo
