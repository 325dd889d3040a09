// How the conformance runner words its replies.
#pragma once

#include <iomanip>
#include <sstream>
#include <string>
#include <utility>

#include <ergo/client.h>

/// What follows `ok`.
using Reply = ergo::Result<std::string>;

template <typename Enum> std::string number(Enum value) {
    return std::to_string(static_cast<int>(value));
}

/// Each word after a space, as every reply's are.
template <typename Items, typename Format> std::string listed(const Items& items, Format format) {
    std::string text;
    for (const auto& item : items) {
        text += ' ' + format(item);
    }
    return text;
}

inline Reply reply(const ergo::Result<>& result) {
    return result.ok() ? Reply(std::string()) : result.error();
}

template <typename T> Reply reply(const ergo::Result<T>& result) {
    if (!result.ok()) {
        return result.error();
    }
    std::ostringstream text;
    text << ' ' << std::boolalpha << result.value();
    return text.str();
}

inline std::string describe(const ergo::Error& error) {
    switch (error.kind) {
    case ergo::ErrorKind::Mistake:
        return "mistake";
    case ergo::ErrorKind::Refused:
        return "refused " + std::to_string(error.grpc_code);
    case ergo::ErrorKind::Rejected:
        return "rejected " + number(error.reason);
    case ergo::ErrorKind::Timeout:
        return "timeout";
    case ergo::ErrorKind::TakenOver:
        return "taken-over";
    case ergo::ErrorKind::WentBack:
        return "went-back " + std::to_string(error.tick);
    case ergo::ErrorKind::Ended:
        return "ended";
    default:
        return "unreachable";
    }
}

inline std::string describe(const ergo::Notice& notice) {
    switch (notice.kind) {
    case ergo::NoticeKind::Problem:
        return " problem:" + number(notice.problem) + ':' + std::to_string(notice.agent);
    case ergo::NoticeKind::MoreProblems:
        return " more-problems:" + std::to_string(notice.count);
    case ergo::NoticeKind::PlanChanged:
        return " plan:" + notice.plan + ':' + std::to_string(notice.version);
    case ergo::NoticeKind::SenseRemoved:
        return " sense-removed:" + notice.sense;
    case ergo::NoticeKind::ValueRemoved:
        return " value-removed:" + notice.sense + ':' + notice.value;
    case ergo::NoticeKind::DriveRemoved:
        return " drive-removed:" + notice.drive;
    case ergo::NoticeKind::LogFull:
        return " log-full";
    case ergo::NoticeKind::StepsLost:
        return " steps-lost:" + std::to_string(notice.count) + ':' + std::to_string(notice.steps);
    case ergo::NoticeKind::TickRateDiffers:
        return " tick-rate:" + std::to_string(notice.tick_rate) + ':' + std::to_string(notice.asked_tick_rate);
    default:
        return "";
    }
}

inline std::string describe(const ergo::Explanation& said) {
    std::ostringstream text;
    text << std::fixed << ' ' << said.tick << ' ' << said.plan << ' ' << said.plan_version;
    for (const ergo::DriveReport& drive : said.drives) {
        text << ' ' << drive.name << ':' << number(drive.verdict) << ':' << std::setprecision(3) << drive.activation;
    }
    for (const auto& [sense, value] : said.senses) {
        text << ' ' << sense << '=' << std::setprecision(2) << value;
    }
    return text.str();
}

inline std::string call(std::string_view name, const ergo::Arguments& arguments) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(2) << name;
    char before = '(';
    for (const ergo::NamedValue& argument : arguments.all) {
        text << std::exchange(before, ',') << argument.name << '=';
        if (const auto id = arguments.id(argument.name)) {
            text << '#' << *id;
        } else if (const auto words = arguments.text(argument.name)) {
            text << '\'' << *words << '\'';
        } else if (const auto value = arguments.number(argument.name)) {
            text << *value;
        }
    }
    return text.str() + (arguments.all.empty() ? "" : ")");
}

inline std::string describe_layers(const ergo::Explanation& said) {
    std::string text = said.paused ? " paused" : "";
    text += said.label.empty() ? "" : " @" + said.label;
    text += listed(said.layers, [](const ergo::LayerReport& it) {
        return it.behaviour.layer + ':' + number(it.behaviour.status) + ':' + call(it.behaviour.action, it.arguments);
    });
    text += listed(said.ids, [](const auto& it) { return it.first + "=#" + std::to_string(it.second); });
    for (const ergo::DriveReport& drive : said.drives) {
        text += drive.has_ticket ? " +" + drive.name : "";
    }
    return text;
}
