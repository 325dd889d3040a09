// Between plain structs and protobuf's bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bytes.h"
#include "messages.h"

namespace ergo::detail::wire {

/// `resuming` is for every Open after the one that succeeded first.
Bytes open_request(const std::string& world, const OpenOptions& options, std::uint64_t lease, bool resuming);
Bytes frame_request(const Frame& frame, std::uint64_t tick);
Result<Response> run_response(const std::string& bytes);

Bytes get_plan_request(std::string_view name, std::uint64_t version);
Result<Plan> get_plan_response(const std::string& bytes);

Bytes put_plan_request(std::string_view source, std::string_view file_name, const UsedFiles& files);
Result<StoredPlan> put_plan_response(const std::string& bytes);

Bytes explain_request(std::string_view world, AgentId agent);
Result<Explanation> explain_response(const std::string& bytes);

Bytes export_request(std::string_view world);
Result<std::vector<std::uint8_t>> export_responses(const std::vector<std::string>& parts);

std::vector<Bytes> import_requests(std::string_view world, const std::vector<std::uint8_t>& saved, bool replace);
Result<std::uint64_t> import_response(const std::string& bytes);

} // namespace ergo::detail::wire
