// A client for ERGO, remote or in-process. This is the one header to include.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ergo/result.h"
#include "ergo/types.h"
#include "ergo/world.h"

namespace ergo {

namespace detail {
class Handle;
} // namespace detail

/// TLS and credentials. An `https://` address alone is checked against the system's certificates.
struct ConnectOptions {
    /// A bearer token, sent with every call.
    std::string token;
    /// PEM text. Uses TLS, and trusts this certificate in place of the system's.
    std::string ca_certificate;
    /// PEM text. Both together use mutual TLS.
    std::string client_certificate;
    std::string client_key;
    /// How long each of Client's calls waits. Opening has a deadline of its own.
    std::chrono::milliseconds deadline = std::chrono::seconds(30);
};

/// What to run in this process besides the worlds.
struct EmbedOptions {
    /// Loads the plans in this folder, and again when they change. Needs a build with ERGO_INSPECTOR.
    std::string watch_plans;
    /// Serves the inspector on this loopback address, such as `127.0.0.1:50052`. Needs the same.
    std::string inspector;
    /// The most agents in a world.
    std::size_t max_agents = 2'000'000;
};

/// A connection to a server, or ERGO in this process. Copies share it, any thread may use it, and its worlds may
/// outlive it. With a server, every call waits for the network.
class Client {
public:
    /// Connects to `host:port`, `http://host:port` or `https://host:port`.
    static Result<Client> connect(std::string_view address, const ConnectOptions& options = {});

    /// In place of connect(): runs ERGO in this process, and stores nothing.
    static Result<Client> embedded(const EmbedOptions& options = {});

    /// Where embedded() serves the inspector, or else empty.
    [[nodiscard]] std::string inspector_url() const;

    /// Opens a world, and takes it over from any client that has it open.
    Result<World> open(std::string_view world, const OpenOptions& options = {}) const;

    /// Adds a plan, or a new version of one. `file_name` is what messages call it; `.lap` selects POSH.
    Result<StoredPlan> put_plan(std::string_view source, std::string_view file_name) const;

    /// As put_plan(), with the files that the plan uses.
    Result<StoredPlan> put_plan_with(std::string_view source, std::string_view file_name, const UsedFiles& files) const;

    /// As put_plan(), for a file. It reads those that the plan uses too; an unreadable one is a mistake.
    Result<StoredPlan> put_plan_file(std::string_view path) const;

    /// Why an agent chose as it did on its world's latest tick, which may be one that is still in flight.
    Result<Explanation> explain(std::string_view world, AgentId agent) const;

    /// A world between two ticks, with the plans that it uses. If this client has it open, that is the tick which the
    /// game has seen, or else the call fails.
    Result<std::vector<std::uint8_t>> save(std::string_view world) const;

    /// Stores a saved world, ready to be opened, and gives its tick. Without `replace`, the name must be free.
    Result<std::uint64_t> load(std::string_view world, const std::vector<std::uint8_t>& saved,
                               bool replace = false) const;

private:
    explicit Client(std::uint64_t handle);

    std::shared_ptr<const detail::Handle> handle_;
};

} // namespace ergo
