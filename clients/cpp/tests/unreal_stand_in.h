// The actor that the snippet in docs/engines.md belongs to. It is compiled, and never run.
#pragma once

#include <optional>
#include <utility>

#include <ergo/client.h>

struct AGuards {
    std::optional<ergo::World> Ergo;
    bool bFirst = true;

    void Step();
    void Begin(const ergo::Decision&);
    void End(const ergo::Decision&);
    void Report(const ergo::Error&);
    bool SeesFire();
};
