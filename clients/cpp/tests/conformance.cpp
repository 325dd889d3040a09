// This client's end of the shared traces. See clients/conformance/README.md.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <thread>
#include <tuple>
#include <utility>
#include <valarray>

#include <ergo/client.h>

#include "bench.h"
#include "replies.h"

namespace {

using Words = std::vector<std::string>;

[[noreturn]] void bad_trace(const std::string& word) {
    std::cerr << "the trace has a word that makes no sense here: " << word << '\n';
    std::abort();
}

std::string variable(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
    return value != nullptr ? value : "";
}

std::string file_text(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

std::uint64_t whole(const std::string& word) {
    return std::stoull(word);
}

std::uint64_t whole_variable(const char* name, std::uint64_t otherwise) {
    return variable(name).empty() ? otherwise : whole(variable(name));
}

ergo::OpenOptions open_options(const Words& words) {
    ergo::OpenOptions options;
    options.max_in_flight = static_cast<std::uint32_t>(whole_variable("ERGO_IN_FLIGHT", 1));
    for (auto word = words.begin() + 2; word != words.end(); ++word) {
        const std::string key = word->substr(0, word->find('='));
        const std::string value = word->substr(std::min(key.size() + 1, word->size()));
        if (key == "fresh" || key == "existing") {
            options.mode = key == "fresh" ? ergo::OpenMode::Fresh : ergo::OpenMode::Existing;
        } else if (key == "ephemeral") {
            options.ephemeral = true;
        } else if (key == "stay") {
            options.follow_plans = false;
        } else if (key == "restart") {
            options.keep_running = false;
        } else if (key == "seed") {
            options.seed = whole(value);
        } else if (key == "rate") {
            options.tick_rate = static_cast<std::uint32_t>(whole(value));
        } else if (key == "flight") {
            options.max_in_flight = static_cast<std::uint32_t>(whole(value));
        } else if (key == "deadline") {
            options.deadline = std::chrono::milliseconds(whole(value));
        } else if (key == "log") {
            options.log_bytes = whole(value);
        } else if (key == "plan") {
            options.plans.push_back({value});
        } else {
            bad_trace(*word);
        }
    }
    return options;
}

/// The words from this one on, as ids.
std::vector<std::uint64_t> ids(const Words& words, std::ptrdiff_t first) {
    std::vector<std::uint64_t> all;
    std::transform(words.begin() + first, words.end(), std::back_inserter(all), whole);
    return all;
}

std::string layer(const Words& words, std::size_t index = 1) {
    return index < words.size() ? words[index] : "";
}

/// Calls `set` with the id, boolean, number or name that the word is.
template <typename Set> auto with_value(const std::string& word, Set set) {
    if (word.at(0) == '#') {
        return set(ergo::Id{whole(word.substr(1))});
    }
    if (word == "true" || word == "false") {
        return set(word == "true");
    }
    char* rest = nullptr;
    const float parsed = std::strtof(word.c_str(), &rest);
    return *rest == '\0' ? set(parsed) : set(word);
}

ergo::Result<> set_one(ergo::World& world, const Words& words) {
    return with_value(words.at(3), [&](const auto& value) { return world.set(whole(words[1]), words[2], value); });
}

ergo::Result<> set_all(ergo::World& world, const Words& words) {
    return with_value(words.at(3), [&](const auto& value) { return world.set_all(words[1], words[2], value); });
}

ergo::Result<> set_world(ergo::World& world, const Words& words) {
    return world.set_world(words.at(1), words.at(2) == "true" ? 1 : std::strtod(words[2].c_str(), nullptr));
}

ergo::Result<> set_ids(ergo::World& world, const Words& words) {
    const auto all = ids(words, 3);
    return world.set_ids(words[1], words[2], all.data(), all.size());
}

ergo::Result<> send_event(ergo::World& world, const Words& words) {
    std::vector<ergo::NamedValue> fields;
    for (auto word = words.begin() + 3; word != words.end(); ++word) {
        const std::string name = word->substr(0, word->find('='));
        fields.push_back(with_value(word->substr(name.size() + 1),
                                    [&](const auto& value) { return ergo::NamedValue(name, value); }));
    }
    return world.event(whole(words[1]), words[2], fields);
}

Reply unhandled(const ergo::World& world, const Words& words) {
    const auto names = world.unhandled(words.at(1), {words.begin() + 2, words.end()});
    return names.ok() ? Reply(listed(names.value(), [](const std::string& name) { return name; })) : names.error();
}

std::string emitted(const ergo::World& world) {
    return listed(world.emitted(),
                  [](const ergo::Message& it) { return std::to_string(it.agent) + ':' + call(it.name, it.arguments); });
}

ergo::Result<> set_names(ergo::World& world, const Words& words) {
    const std::vector<std::string_view> names(words.begin() + 3, words.end());
    return world.set_names(words[1], words[2], names.data(), names.size());
}

ergo::Result<> set_array(ergo::World& world, const Words& words) {
    std::vector<float> floats;
    std::valarray<bool> bools(words.size() - 3);
    for (std::size_t index = 0; index < bools.size(); ++index) {
        bools[index] = floats.emplace_back(std::stof(words[index + 3])) != 0;
    }
    return words[0] == "floats" ? world.set_floats(words[1], words[2], floats.data(), floats.size())
                                : world.set_bools(words[1], words[2], std::begin(bools), bools.size());
}

ergo::SignalKind signal_kind(const std::string& word) {
    const Words names{"URGENT", "CALM", "GOAL_REACHED", "INTERRUPTED", "CANCELLED", "ACTION_DONE", "ACTION_FAILED"};
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end()) {
        bad_trace(word);
    }
    return static_cast<ergo::SignalKind>(found - names.begin() + 1);
}

ergo::Result<> send_signal(ergo::World& world, const Words& words) {
    const ergo::SignalKind kind = signal_kind(words.at(2));
    return words.size() > 3 ? world.signal_drive(whole(words[1]), words[3], kind) : world.signal(whole(words[1]), kind);
}

Reply poll_until_decided(ergo::World& world) {
    auto polled = world.poll();
    for (; polled.ok() && !polled.value(); polled = world.poll()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return polled.ok() ? Reply(' ' + std::to_string(world.latest_tick())) : polled.error();
}

std::string all_decisions(std::vector<ergo::Decision> all) {
    std::sort(all.begin(), all.end(), [](const auto& left, const auto& right) { return left.agent < right.agent; });
    return listed(all, [](const ergo::Decision& it) {
        return std::to_string(it.agent) + ':' + number(it.status) + ':' + std::string(it.drive) + ':' +
               call(it.action, it.arguments) + ':' + number(it.started);
    });
}

std::string actions(const std::vector<ergo::Decision>& decisions) {
    return listed(decisions, [](const ergo::Decision& it) {
        return std::to_string(it.agent) + ':' + call(it.action, it.arguments);
    });
}

std::string stopped(std::vector<ergo::Decision> all) {
    std::sort(all.begin(), all.end(), [](const auto& left, const auto& right) {
        return std::tie(left.agent, left.action) < std::tie(right.agent, right.action);
    });
    return actions(all);
}

std::string checksum(const std::vector<std::uint8_t>& saved) {
    std::ostringstream text;
    text << ' ' << std::hex << std::setfill('0');
    std::for_each(saved.end() - 4, saved.end(), [&text](int byte) { text << std::setw(2) << byte; });
    return text.str();
}

ergo::Result<ergo::Client> make_client() {
    if (variable("ERGO_SERVER").empty()) {
        ergo::EmbedOptions options;
        options.max_agents = whole_variable("ERGO_MAX_AGENTS", options.max_agents);
        return ergo::Client::embedded(options);
    }
    ergo::ConnectOptions options;
    options.token = variable("ERGO_TOKEN");
    options.ca_certificate = file_text(variable("ERGO_CA"));
    options.client_certificate = file_text(variable("ERGO_CLIENT_CERT"));
    options.client_key = file_text(variable("ERGO_CLIENT_KEY"));
    return ergo::Client::connect(variable("ERGO_SERVER"), options);
}

class Runner {
public:
    explicit Runner(ergo::Client client) : client_(std::move(client)) {}

    Reply obey(const Words& words) {
        const auto found = commands_.find(words.at(0));
        if (found == commands_.end()) {
            bad_trace(words[0]);
        }
        return found->second(words);
    }

private:
    ergo::World& world() { return world_.value(); }

    Reply with_tick(const ergo::Result<>& result) {
        return result.ok() ? Reply(' ' + std::to_string(world().latest_tick())) : result.error();
    }

    Reply open(const Words& words) {
        name_ = words.at(1);
        ergo::OpenOptions options = open_options(words);
        options.on_notice = [this](const ergo::Notice& notice) { notices_ += describe(notice); };
        world_ = ergo::Error{ergo::ErrorKind::Mistake, "the last world is gone"};
        world_ = client_.open(name_, options);
        return with_tick(world_.ok() ? ergo::Result<>() : world_.error());
    }

    Reply exported() {
        return listed(world().exported(), [this](const ergo::ExportedAgent& it) {
            exported_[it.agent] = it.bytes;
            return std::to_string(it.agent);
        });
    }

    Reply import_agent(const Words& words) {
        auto bytes = exported_[whole(words.at(1))];
        bytes.resize(bytes.size() - (words.size() - 2));
        return reply(world().import_agent(bytes));
    }

    Reply put(const std::string& path) {
        const auto stored = client_.put_plan_file(path);
        return stored.ok() ? Reply(' ' + std::to_string(stored.value().plan.version)) : stored.error();
    }

    Reply explain(const Words& words, std::string (*word)(const ergo::Explanation&)) {
        const auto said = client_.explain(name_, whole(words.at(1)));
        return said.ok() ? Reply(word(said.value())) : said.error();
    }

    Reply keep(const ergo::Result<std::vector<std::uint8_t>>& saved) {
        if (!saved.ok()) {
            return saved.error();
        }
        saved_ = saved;
        return std::string();
    }

    Reply hold(const Words& words) {
        held_ = world().decision_in(layer(words, 2), whole(words.at(1))).value_or(ergo::Decision());
        return std::string();
    }

    Reply agents(const std::string& plan) {
        return listed(world().agents(plan), [](ergo::AgentId agent) { return std::to_string(agent); });
    }

    ergo::Client client_;
    std::string name_;
    std::string notices_;
    ergo::Decision held_;
    std::map<ergo::AgentId, std::vector<std::uint8_t>> exported_;
    ergo::Result<ergo::World> world_ = ergo::Error{ergo::ErrorKind::Mistake, "no world has been opened"};
    ergo::Result<std::vector<std::uint8_t>> saved_ = ergo::Error{ergo::ErrorKind::Mistake, "nothing has been saved"};
    const std::map<std::string, std::function<Reply(const Words&)>> commands_{
        {"open", [this](const Words& words) { return open(words); }},
        {"close", [this](const Words&) { return reply(world().close()); }},
        {"put", [this](const Words& words) { return put(words.at(1)); }},
        {"save", [this](const Words&) { return keep(client_.save(name_)); }},
        {"world-save", [this](const Words&) { return keep(world().save()); }},
        {"checksum", [this](const Words&) { return checksum(saved_.value()); }},
        {"hold", [this](const Words& words) { return hold(words); }},
        {"answer", [this](const Words& words) { return reply(world().signal(held_, signal_kind(words.at(1)))); }},
        {"load", [this](const Words& words) { return reply(client_.load(words.at(1), saved_.value(), true)); }},
        {"notices", [this](const Words&) { return std::exchange(notices_, {}); }},
        {"explain", [this](const Words& words) { return explain(words, describe); }},
        {"explain-layers", [this](const Words& words) { return explain(words, describe_layers); }},
        {"spawn", [this](const Words& words) { return reply(world().spawn(words.at(1), ids(words, 2))); }},
        {"replan", [this](const Words& words) { return reply(world().replan(words.at(1), ids(words, 2))); }},
        {"label", [this](const Words& words) { return reply(world().set_label(ids(words, 2).at(0), words.at(1))); }},
        {"pause", [this](const Words& words) { return reply(world().pause(ids(words, 1))); }},
        {"resume", [this](const Words& words) { return reply(world().resume(ids(words, 1))); }},
        {"export", [this](const Words& words) { return reply(world().export_agents(ids(words, 1))); }},
        {"exported", [this](const Words&) { return exported(); }},
        {"import", [this](const Words& words) { return import_agent(words); }},
        {"event", [this](const Words& words) { return reply(send_event(world(), words)); }},
        {"world", [this](const Words& words) { return reply(set_world(world(), words)); }},
        {"ids", [this](const Words& words) { return reply(set_ids(world(), words)); }},
        {"unhandled", [this](const Words& words) { return unhandled(world(), words); }},
        {"emitted", [this](const Words&) { return emitted(world()); }},
        {"despawn", [this](const Words& words) { return reply(world().despawn(whole(words.at(1)))); }},
        {"set", [this](const Words& words) { return reply(set_one(world(), words)); }},
        {"all", [this](const Words& words) { return reply(set_all(world(), words)); }},
        {"names", [this](const Words& words) { return reply(set_names(world(), words)); }},
        {"floats", [this](const Words& words) { return reply(set_array(world(), words)); }},
        {"bools", [this](const Words& words) { return reply(set_array(world(), words)); }},
        {"signal", [this](const Words& words) { return reply(send_signal(world(), words)); }},
        {"use", [this](const Words& words) { return reply(world().use_plan(words.at(1), whole(words.at(2)))); }},
        {"agents", [this](const Words& words) { return agents(words.at(1)); }},
        {"tick", [this](const Words&) { return with_tick(world().tick()); }},
        {"send", [this](const Words&) { return reply(world().send()); }},
        {"poll", [this](const Words&) { return reply(world().poll()); }},
        {"wait", [this](const Words&) { return poll_until_decided(world()); }},
        {"decisions", [this](const Words& words) { return all_decisions(world().decisions_in(layer(words))); }},
        {"started", [this](const Words& words) { return actions(world().started_in(layer(words))); }},
        {"stopped", [this](const Words& words) { return stopped(world().stopped_in(layer(words))); }},
        {"flying", [this](const Words&) { return ' ' + std::to_string(world().in_flight()); }},
        {"pace", [this](const Words& words) { return pace(world(), whole(words.at(1)), whole(words.at(2))); }},
        {"bench", [this](const Words& words) { return bench(world(), whole(words.at(1))); }},
    };
};

} // namespace

int main() {
    Runner runner(make_client().value());
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream text(line);
        const Reply answer = runner.obey({std::istream_iterator<std::string>(text), {}});
        std::cout << (answer.ok() ? "ok" + answer.value() : "error " + describe(answer.error())) << std::endl;
    }
}
