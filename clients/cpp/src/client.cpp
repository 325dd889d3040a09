#include "ergo/client.h"

#include <deque>

#include "arguments.h"
#include "handle.h"
#include "records.h"

namespace ergo {

using detail::take;
using detail::Text;

namespace {

/// The library would ignore a path, and would call an empty host unreachable.
bool is_address(std::string_view address) {
    for (const std::string_view scheme : {"https://", "http://"}) {
        if (address.substr(0, scheme.size()) == scheme) {
            address.remove_prefix(scheme.size());
            break;
        }
    }
    if (!address.empty() && address.back() == '/') {
        address.remove_suffix(1);
    }
    return !address.empty() && address.find_first_of("/ ?#") == std::string_view::npos;
}

} // namespace

Client::Client(std::uint64_t handle) : handle_(std::make_shared<detail::Handle>(handle)) {}

Result<Client> Client::connect(std::string_view address, const ConnectOptions& options) {
    if (!is_address(address)) {
        return Error{ErrorKind::Mistake,
                     '"' + std::string(address) + "\" is not host:port, http://host:port or https://host:port"};
    }
    const Text token(options.token);
    const Text authority(options.ca_certificate);
    const Text certificate(options.client_certificate);
    const Text key(options.client_key);
    const ErgoConnectOptions given{sizeof given, token, authority,
                                   certificate,  key,   detail::milliseconds(options.deadline)};
    ErgoHandle client = 0;
    if (ergo_connect(Text(address), &given, &client) != ERGO_OK) {
        return detail::last_error();
    }
    return Client(client);
}

Result<Client> Client::embedded(const EmbedOptions& options) {
    if (options.max_agents == 0) {
        return Error{ErrorKind::Mistake, "max_agents must be at least 1"};
    }
    const Text folder(options.watch_plans);
    const Text inspector(options.inspector);
    const ErgoEmbedOptions given{sizeof given, folder, inspector, options.max_agents};
    ErgoHandle client = 0;
    if (ergo_embed(&given, &client) != ERGO_OK) {
        return detail::last_error();
    }
    return Client(client);
}

std::string Client::inspector_url() const {
    ErgoBytes url{};
    ergo_inspector_url(*handle_, &url);
    const std::vector<std::uint8_t> letters = take(url);
    return {letters.begin(), letters.end()};
}

Result<World> Client::open(std::string_view world, const OpenOptions& options) const {
    return World::open(*handle_, world, options);
}

Result<StoredPlan> Client::put_plan(std::string_view source, std::string_view file_name) const {
    return put_plan_with(source, file_name, {});
}

Result<StoredPlan> Client::put_plan_with(std::string_view source, std::string_view file_name,
                                         const UsedFiles& files) const {
    // A deque's elements stay where they are.
    std::deque<Text> texts;
    std::vector<ErgoFile> used;
    for (const auto& [path, text] : files) {
        used.push_back({texts.emplace_back(path), texts.emplace_back(text)});
    }
    ErgoPlan stored{};
    return take(ergo_put_plan(*handle_, Text(source), Text(file_name), used.data(), used.size(), &stored), stored);
}

Result<StoredPlan> Client::put_plan_file(std::string_view path) const {
    ErgoPlan stored{};
    return take(ergo_put_plan_file(*handle_, Text(path), &stored), stored);
}

Result<Explanation> Client::explain(std::string_view world, AgentId agent) const {
    ErgoExplanation said{};
    return take(ergo_explain(*handle_, Text(world), agent, &said), said);
}

Result<std::vector<std::uint8_t>> Client::save(std::string_view world) const {
    ErgoBytes saved{};
    return take(ergo_save(*handle_, Text(world), &saved), saved);
}

Result<std::uint64_t> Client::load(std::string_view world, const std::vector<std::uint8_t>& saved, bool replace) const {
    std::uint64_t tick = 0;
    return detail::outcome(ergo_load(*handle_, Text(world), saved.data(), saved.size(), replace, &tick), tick);
}

} // namespace ergo
