// What the shared traces do not show. It takes the server's binary as its argument.

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <thread>

#include <sys/socket.h>

#include <ergo/client.h>

#include "server.h"

namespace {

using namespace std::chrono_literals;
using ergo::ErrorKind;

bool all_held = true;

void expect(bool holds, int line = __builtin_LINE()) {
    if (!holds) {
        std::cout << "client_test.cpp:" << line << ": this does not hold\n";
        all_held = false;
    }
}

template <typename T> bool fails(const ergo::Result<T>& result, ErrorKind kind, const char* words = "") {
    return !result.ok() && result.error().kind == kind && result.error().message.find(words) != std::string::npos;
}

ergo::Client connect_to(const Server& server) {
    return ergo::Client::connect(server.address()).value();
}

ergo::World guards(const Server& server, std::size_t count, ergo::OpenOptions options = {}) {
    options.plans = {{"guard"}};
    ergo::World world = connect_to(server).open("w", options).value();
    std::vector<ergo::AgentId> agents(count);
    std::iota(agents.begin(), agents.end(), 1);
    world.spawn("guard", agents).value();
    return world;
}

void misspellings_get_suggestions(Server& server) {
    ergo::World world = guards(server, 1);
    expect(fails(world.set(1, "sees_fier", true), ErrorKind::Mistake, R"(did you mean "sees_fire"?)"));
    expect(fails(world.set(1, "weapon", "clbu"), ErrorKind::Mistake, R"(did you mean "club"?)"));
    expect(fails(world.signal_drive(1, "atack", ergo::SignalKind::Calm), ErrorKind::Mistake, R"(mean "attack"?)"));
    expect(world.set(1, "mood", 0).error().message == R"(the plan "guard" has no sense "mood")");
    expect(fails(world.set_floats("guard", "sees_fire", nullptr, 1), ErrorKind::Mistake, "0 values"));
}

void bad_connections_are_errors(Server& server) {
    const auto with = [&server](std::string ergo::ConnectOptions::*field, const char* value, const char* scheme) {
        ergo::ConnectOptions options;
        options.*field = value;
        return ergo::Client::connect(scheme + server.address(), options);
    };
    expect(with(&ergo::ConnectOptions::token, "from-a-file\n", "http://").ok());
    expect(fails(with(&ergo::ConnectOptions::token, "two\nlines", ""), ErrorKind::Mistake, "token"));
    expect(fails(with(&ergo::ConnectOptions::token, "", "ftp://"), ErrorKind::Mistake, "host:port"));
    expect(fails(with(&ergo::ConnectOptions::client_key, "key", ""), ErrorKind::Mistake, "both"));
    expect(fails(with(&ergo::ConnectOptions::ca_certificate, "pem", "http://"), ErrorKind::Mistake, "https"));
    expect(fails(with(&ergo::ConnectOptions::ca_certificate, "not PEM", ""), ErrorKind::Unreachable));
    server.stop();
    expect(fails(ergo::Client::connect(server.address()), ErrorKind::Unreachable, "refused"));
}

void a_missing_used_file_is_named(Server& server) {
    const ergo::Client client = connect_to(server);
    const std::string source = "name = 'p'\nuse = ['parts/rest.toml']";
    const auto path = std::filesystem::temp_directory_path() / ("ergo-" + std::to_string(getpid()) + ".toml");
    std::ofstream(path) << source;
    expect(fails(client.put_plan_file(path.string()), ErrorKind::Mistake, "parts/rest.toml"));
    std::filesystem::remove(path);
    expect(fails(client.put_plan(source, "p.toml"), ErrorKind::Refused, "parts/rest.toml"));
    expect(client.put_plan_with(source, "p.toml", {{"parts/rest.toml", "[[drive]]\nname = 'rest'"}}).ok());
}

void behaviours_index_the_plan(Server& server) {
    ergo::World world = guards(server, 2);
    expect(world.behaviours("guard") == std::vector<std::uint16_t>(2, ergo::World::undecided));
    world.set(2, "sees_fire", true).value();
    world.tick().value();
    const auto& table = world.plan("guard")->behaviours;
    expect(table.at(world.behaviours("guard").at(0)).action == "patrol");
    expect(table.at(world.behaviours("guard").at(1)).action == "extinguish");
    expect(world.plan("other") == nullptr && world.behaviours("other").empty() && !world.decision(3));
}

void calls_work_right_after_a_restart(Server& server) {
    const ergo::Client client = connect_to(server);
    ergo::World world = guards(server, 1);
    world.tick().value();
    const auto saved = client.save("w").value();
    for (const bool asked_meanwhile : {false, true}) {
        server.stop();
        expect(!asked_meanwhile || fails(client.explain("w", 1), ErrorKind::Refused));
        server.start();
        expect(client.load("copy", saved).value() == 1);
        expect(client.explain("copy", 1).value().behaviour.action == "patrol");
    }
}

void closing_reports_the_last_frames_problems(Server& server) {
    std::size_t problems = 0;
    ergo::OpenOptions options;
    options.on_notice = [&problems, caller = std::this_thread::get_id()](const ergo::Notice& notice) {
        expect(std::this_thread::get_id() == caller);
        problems += notice.kind == ergo::NoticeKind::Problem ? 1 : notice.count;
    };
    ergo::World world = guards(server, 150, options);
    const std::vector<float> distances(150, NAN);
    world.set_floats("guard", "thief_distance", distances.data(), distances.size()).value();
    expect(world.send().value());
    expect(world.close().ok() && problems == 150);
    expect(fails(world.tick(), ErrorKind::Ended) && fails(world.poll(), ErrorKind::Ended));
}

void messages_may_pass_grpcs_usual_limit(Server& server) {
    // Their ids alone are more than 4 MiB, in the frame and in the reply to Open.
    constexpr std::size_t count = 600'000;
    expect(guards(server, count).tick().ok());
    const ergo::Client client = connect_to(server);
    expect(client.load("copy", client.save("w").value()).ok());
    expect(client.open("copy").value().agents("guard").size() == count);
}

void a_silent_server_is_left_and_found_again(Server& server) {
    std::vector<ergo::NoticeKind> notices;
    ergo::OpenOptions options;
    options.patience = 1s;
    options.on_notice = [&](const ergo::Notice& notice) {
        notices.push_back(notice.kind);
        if (notice.kind == ergo::NoticeKind::Disconnected) {
            server.thaw();
        }
    };
    ergo::World world = guards(server, 1, options);
    server.freeze();
    expect(world.tick().ok() && world.latest_tick() == 1 && world.started().size() == 1);
    expect(notices == std::vector{ergo::NoticeKind::Disconnected, ergo::NoticeKind::Reconnected});
}

void a_frozen_server_stalls_nothing(Server& server) {
    ergo::OpenOptions options;
    options.deadline = 1s;
    // Enough to fill the socket, so that the write is stuck when the world is destroyed.
    std::optional<ergo::World> world = guards(server, 600'000, options);
    server.freeze();
    expect(fails(world->tick(), ErrorKind::Timeout));
    const auto began = std::chrono::steady_clock::now();
    expect(!world->poll().value() && !world->send().value());
    world.reset();
    // Waiting for the network would take at least the 10 s of patience.
    expect(std::chrono::steady_clock::now() - began < 4s);
}

/// A write to a connection that has just broken raises SIGPIPE, which ends a C++ program by default.
void a_broken_connection_does_not_end_the_game(Server& server) {
    bool is_away = false;
    ergo::OpenOptions options;
    options.on_notice = [&is_away](const ergo::Notice&) { is_away = true; };
    ergo::World world = guards(server, 3, options);
    expect(world.tick().ok());
    // Or it would close its end too, perhaps before the client wrote.
    server.freeze();
    int broken = 0;
    for (int file = STDERR_FILENO + 1; file < 256; ++file) {
        int family = 0;
        socklen_t length = sizeof family;
        const bool is_tcp = getsockopt(file, SOL_SOCKET, SO_DOMAIN, &family, &length) == 0 && family == AF_INET;
        broken += static_cast<int>(is_tcp && shutdown(file, SHUT_WR) == 0);
    }
    expect(broken > 0 && world.send().value());
    while (!is_away && world.poll().ok()) {
        std::this_thread::yield();
    }
    server.thaw();
    expect(world.tick().ok() && world.latest_tick() == 2);
}

void references_follow_the_world(Server& server) {
    ergo::World world = guards(server, 3);
    const auto& agents = world.agents("guard");
    const auto& behaviours = world.behaviours("guard");
    world.set(3, "sees_fire", true).value();
    world.tick().value();
    world.despawn(1).value();
    world.spawn("guard", {4}).value();
    expect(agents == std::vector<ergo::AgentId>{3, 2, 4} && behaviours.at(2) == ergo::World::undecided);
    expect(world.plan("guard")->behaviours.at(behaviours.at(0)).action == "extinguish");
    expect(fails(world.set(2, std::string_view("sees_fire\0x", 11), true), ErrorKind::Mistake, "NUL"));
}

void a_folder_and_the_inspector_run_in_process(Server& /*unused*/) {
    const auto folder = std::filesystem::temp_directory_path() / ("ergo-plans-" + std::to_string(getpid()));
    std::filesystem::create_directory(folder);
    std::ofstream(folder / "p.toml") << "name = 'p'\n[[drive]]\nname = 'rest'";
    const ergo::Client client = ergo::Client::embedded({folder.string(), "127.0.0.1:0"}).value();
    expect(client.inspector_url().rfind("http://127.0.0.1:", 0) == 0);
    expect(client.open("w").value().use_plan("p").ok());
    std::filesystem::remove_all(folder);
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: client_test SERVER_BINARY\n";
        return 2;
    }
    int passed = 0;
    int failed = 0;
    for (const auto test :
         {misspellings_get_suggestions, bad_connections_are_errors, a_missing_used_file_is_named,
          behaviours_index_the_plan, calls_work_right_after_a_restart, closing_reports_the_last_frames_problems,
          messages_may_pass_grpcs_usual_limit, a_silent_server_is_left_and_found_again, a_frozen_server_stalls_nothing,
          a_broken_connection_does_not_end_the_game, references_follow_the_world,
          a_folder_and_the_inspector_run_in_process}) {
        Server server(argv[1]);
        all_held = true;
        test(server);
        ++(all_held ? passed : failed);
    }
    std::cout << passed << " passed, " << failed << " failed\n";
    return failed == 0 ? 0 : 1;
}
