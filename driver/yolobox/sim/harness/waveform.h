// The FST file of a kernel's signals. In the usual build, which lacks YB_TRACE, it costs nothing.
#pragma once

#include <cstdint>

#include "Vkernel.h"

#ifdef YB_TRACE

#include <memory>

#include "verilated_fst_c.h"

class Waveform {
public:
    static constexpr bool POSSIBLE = true;

    void open(Vkernel& kernel, const char* path, uint32_t period_ps) {
        file_ = std::make_unique<VerilatedFstC>();
        kernel.trace(file_.get(), ALL_LEVELS);
        file_->open(path);
        period_ps_ = period_ps;
        half_cycles_ = 0;
    }

    // Call it once in each half of a cycle, when the signals have settled.
    void sample() {
        if (file_) file_->dump(half_cycles_++ * period_ps_ / 2);
    }

    void close() { file_.reset(); }

private:
    static constexpr int ALL_LEVELS = 99;

    std::unique_ptr<VerilatedFstC> file_;
    uint64_t period_ps_ = 0;
    uint64_t half_cycles_ = 0;
};

#else

struct Waveform {
    static constexpr bool POSSIBLE = false;

    void open(Vkernel&, const char*, uint32_t) {}
    void sample() {}
    void close() {}
};

#endif
