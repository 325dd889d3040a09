#include "plan_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

#include "errors.h"

namespace ergo::detail {
namespace {

namespace fs = std::filesystem;

/// One more than any server takes.
constexpr std::size_t most_files = 257;

bool starts_with(std::string_view text, std::string_view start) {
    return text.substr(0, start.size()) == start;
}

Result<std::string> read_text(const std::string& path) {
    const auto refuse = [&path](const std::string& cause) { return mistake("cannot read " + path + ": " + cause); };
    std::error_code error;
    const auto size = fs::file_size(fs::u8path(path), error);
    if (error) {
        return refuse(error.message());
    }
    std::string text(static_cast<std::size_t>(size), '\0');
    if (!std::ifstream(fs::u8path(path), std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
        return refuse("it cannot be opened");
    }
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")) {
        return refuse("it is UTF-16; save it as UTF-8");
    }
    return starts_with(text, "\xEF\xBB\xBF") ? text.substr(3) : text;
}

/// The comment, the string in any of its four forms, or else the one character, that `text` starts with.
std::string_view first_token(std::string_view text) {
    const char first = text.front();
    if (first != '"' && first != '\'') {
        return text.substr(0, first == '#' ? text.find('\n') : 1);
    }
    const std::string quotes(starts_with(text, std::string(3, first)) ? 3 : 1, first);
    std::size_t end = quotes.size();
    while (end < text.size() && !starts_with(text.substr(end), quotes)) {
        end += first == '"' && text[end] == '\\' ? 2U : 1U;
    }
    const bool closed = end < text.size() && (quotes.size() == 3 || end < text.find('\n'));
    return text.substr(0, closed ? text.find_first_not_of(first, end) : 1);
}

std::string unquoted(std::string_view token) {
    const std::size_t start = token.find_first_not_of("\"'");
    return start == std::string_view::npos ? "" : std::string(token.substr(start, token.size() - 2 * start));
}

/// The strings of the top-level `use`, with their escapes left in.
std::vector<std::string> listed_in(std::string_view text) {
    std::vector<std::string> listed;
    std::string statement;
    int depth = 0;
    // A table's heading ends the top level.
    while (!text.empty() && !(statement.empty() && text.front() == '[')) {
        const char first = text.front();
        const std::string_view token = first_token(text);
        const bool is_string = token.size() > 1 && first != '#';
        text.remove_prefix(token.size());
        if (first == '[' || first == '{') {
            ++depth;
        } else if (first == ']' || first == '}') {
            --depth;
        } else if (depth == 0 && first == '\n') {
            statement.clear();
        } else if (depth == 0 && std::string_view("# \t\r").find(first) == std::string_view::npos) {
            statement += unquoted(token);
        } else if (depth == 1 && is_string && statement == "use=") {
            listed.push_back(unquoted(token));
        }
    }
    return listed;
}

/// With its last slash, or else empty.
std::string folder_of(const std::string& path) {
    return path.substr(0, path.find_last_of("/\\") + 1);
}

/// Adds the relative paths in a file's `use`, from the plan's folder.
void add_uses(const std::string& user, std::string_view text, std::vector<std::string>& paths) {
    for (std::string& written : listed_in(text)) {
        std::replace(written.begin(), written.end(), '\\', '/');
        if (!starts_with(written, "/") && written.find(':') == std::string::npos) {
            const auto path = fs::u8path(folder_of(user) + written).lexically_normal().generic_u8string();
            paths.emplace_back(path.begin(), path.end());
        }
    }
}

} // namespace

Result<PlanTexts> read_plan(const std::string& path) {
    auto source = read_text(path);
    if (!source.ok()) {
        return source.error();
    }
    PlanTexts texts{std::move(source).value(), {}};
    std::vector<std::string> pending;
    add_uses("", texts.source, pending);
    while (!pending.empty() && texts.files.size() < most_files) {
        const std::string used = std::move(pending.back());
        pending.pop_back();
        if (texts.files.count(used) == 0) {
            auto text = read_text(folder_of(path) + used);
            if (!text.ok()) {
                return text.error();
            }
            add_uses(used, text.value(), pending);
            texts.files.emplace(used, std::move(text).value());
        }
    }
    return texts;
}

} // namespace ergo::detail
