// AMD's AXI DMA in direct register mode without realignment, after its guide PG021.
// Where the guide leaves behaviour undefined, the channel stops with an internal error.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>

// The memory that the DMA can reach.
struct Ddr {
    uint8_t* data;
    uint64_t base;
    uint64_t size;

    // Null when part of the range lies outside.
    uint8_t* at(uint64_t address, uint64_t bytes) const {
        const bool inside = address >= base && bytes <= size && address - base <= size - bytes;
        return inside ? data + (address - base) : nullptr;
    }
};

// Cycles in which a channel moves nothing.
struct DmaTiming {
    uint32_t latency = 0;  // These come before the first beat of a transfer.
    uint32_t gap = 0;      // These follow each burst.
    uint32_t burst_beats = 256;
};

// Its twin in Python has the same numbers.
enum class Fault : uint32_t {
    NONE,
    STALL,
    SEND_ERROR,
    RECEIVE_ERROR,
    SHORT_INPUT,
    LONG_INPUT,
    SHORT_OUTPUT,
    LONG_OUTPUT,
    OLDER_KERNEL,
    FOREIGN_KERNEL,
};

// A fault that strikes once, after some beats have passed the place where it waits.
struct PendingFault {
    Fault kind = Fault::NONE;
    uint32_t beats = 0;

    bool due(Fault here) const { return kind == here && beats == 0; }

    // Call it once for each beat. Once due, the fault waits for a beat on which it is `possible`.
    bool strikes(Fault here, bool possible = true) {
        if (kind != here) return false;
        if (beats == 0 && possible) {
            kind = Fault::NONE;
            return true;
        }
        beats -= beats > 0;
        return false;
    }
};

template <uint32_t BusBytes>
class AxiDma {
    enum Register : uint32_t {
        CONTROL = 0x00,
        STATUS = 0x04,
        ADDRESS_LOW = 0x18,
        ADDRESS_HIGH = 0x1c,
        LENGTH = 0x28,
        S2MM_BASE = 0x30,
    };
    enum Trailer : uint32_t { TRAILER_MAGIC = 0, TRAILER_VERSION = 3, TRAILER_BYTES = 16 };
    enum Control : uint32_t { RUN = 0x1, RESET = 0x4 };
    enum Status : uint32_t {
        HALTED = 0x1,
        IDLE = 0x2,
        INTERNAL_ERROR = 0x10,
        SLAVE_ERROR = 0x20,
        DECODE_ERROR = 0x40,
        DONE_EVENT = 0x1000,
        ERROR_EVENT = 0x4000,
    };

public:
    static constexpr uint32_t FULL_KEEP = (1u << BusBytes) - 1;

    struct Beat {
        uint8_t data[BusBytes];
        uint32_t keep;
        bool last;
    };

    struct Channel {
        uint32_t control = 0;
        uint32_t flags = 0;  // This is the status register, but for HALTED.
        uint64_t address = 0;
        uint32_t length = 0;
        // The transfer under way.
        bool busy = false;
        uint64_t next = 0;
        uint32_t left = 0;
        uint32_t pause = 0;
        uint32_t beats_in_burst = 0;

        bool ready() const { return busy && pause == 0; }
        bool halted() const { return !(control & RUN) && !busy; }
        bool may_touch(uint64_t start, uint64_t bytes) const {
            return busy && next < start + bytes && start < next + left;
        }
    };

    DmaTiming timing;
    PendingFault fault;
    Channel mm2s, s2mm;

    AxiDma(Ddr ddr, uint32_t length_bits) : ddr_(ddr), length_mask_((1u << length_bits) - 1) {}

    // The channel whose status register lies at this offset, else null.
    const Channel* status_owner(uint32_t offset) const {
        return offset == STATUS ? &mm2s : offset == S2MM_BASE + STATUS ? &s2mm : nullptr;
    }

    uint32_t read(uint32_t offset) const {
        const Channel& channel = offset < S2MM_BASE ? mm2s : s2mm;
        switch (offset < S2MM_BASE ? offset : offset - S2MM_BASE) {
            case CONTROL: return channel.control;
            case STATUS: return channel.halted() ? (channel.flags & ~IDLE) | HALTED : channel.flags;
            case ADDRESS_LOW: return static_cast<uint32_t>(channel.address);
            case ADDRESS_HIGH: return static_cast<uint32_t>(channel.address >> 32);
            case LENGTH: return channel.length;
            default: return 0;
        }
    }

    void write(uint32_t offset, uint32_t value) {
        Channel& channel = offset < S2MM_BASE ? mm2s : s2mm;
        switch (offset < S2MM_BASE ? offset : offset - S2MM_BASE) {
            case CONTROL: write_control(channel, value); break;
            case STATUS: channel.flags &= ~(value & (DONE_EVENT | ERROR_EVENT)); break;
            case ADDRESS_LOW: channel.address = (channel.address >> 32 << 32) | value; break;
            case ADDRESS_HIGH:
                channel.address = uint64_t{value} << 32 | static_cast<uint32_t>(channel.address);
                break;
            case LENGTH:
                start(channel, value & length_mask_);
                for (; s2mm.busy && !early_.empty(); early_.pop_front()) receive(early_.front());
                break;
            default: break;
        }
    }

    // The beat that MM2S offers in this cycle, if any.
    bool offer(Beat& beat) {
        if (!mm2s.ready()) return false;
        const uint32_t bytes = std::min(mm2s.left, BusBytes);
        const uint8_t* source = ddr_.at(mm2s.next, bytes);
        if (!source) {
            fail(mm2s, DECODE_ERROR);
            return false;
        }
        if (bytes == BusBytes) {
            std::memcpy(beat.data, source, BusBytes);
        } else {
            std::memset(beat.data, 0xa5, BusBytes);  // A kernel must not rely on null bytes.
            std::memcpy(beat.data, source, bytes);
        }
        beat.keep = (1u << bytes) - 1;
        beat.last = mm2s.left == bytes || fault.due(Fault::SHORT_INPUT);
        if (beat.last && fault.due(Fault::LONG_INPUT)) {
            beat.keep = FULL_KEEP;
            beat.last = false;
        }
        return true;
    }

    // The stream took the offered beat.
    void taken() {
        const bool last = mm2s.left <= BusBytes;
        if (fault.strikes(Fault::LONG_INPUT, last)) return;  // The last beat goes twice.
        advance(mm2s, std::min(mm2s.left, BusBytes));
        if (fault.strikes(Fault::SHORT_INPUT, !last) || last) finish(mm2s);
        if (fault.strikes(Fault::SEND_ERROR)) fail(mm2s, SLAVE_ERROR);
    }

    // S2MM takes a few beats while it is not armed, and they lead its next transfer.
    bool accepts() const { return s2mm.busy ? s2mm.ready() : early_.size() < EARLY_BEATS; }

    void accept(const Beat& beat) { s2mm.busy ? receive(beat) : early_.push_back(beat); }

    // One cycle of each pause goes by.
    void elapse() {
        mm2s.pause -= mm2s.pause > 0;
        s2mm.pause -= s2mm.pause > 0;
    }

private:
    static constexpr size_t EARLY_BEATS = 4;

    void receive(Beat beat) {
        if (fault.strikes(Fault::RECEIVE_ERROR)) return fail(s2mm, SLAVE_ERROR);
        if (fault.strikes(Fault::SHORT_OUTPUT, !beat.last)) beat.last = true;
        if (fault.strikes(Fault::LONG_OUTPUT)) store(Beat{{}, FULL_KEEP, false});
        if (s2mm.busy) store(beat);
    }

    void store(const Beat& beat) {
        const uint32_t bytes = __builtin_ctz(~beat.keep);
        const bool packed = beat.last ? bytes > 0 && beat.keep == (1u << bytes) - 1
                                      : beat.keep == FULL_KEEP;
        if (!packed || bytes > s2mm.left) return fail(s2mm, INTERNAL_ERROR);
        uint8_t* target = ddr_.at(s2mm.next, bytes);
        if (!target) return fail(s2mm, DECODE_ERROR);
        std::memcpy(target, beat.data, bytes);
        advance(s2mm, bytes);
        if (beat.last) {
            s2mm.length -= s2mm.left;
            finish(s2mm);
            if (s2mm.length >= TRAILER_BYTES) disguise(target + bytes - TRAILER_BYTES);
        }
    }

    // These two faults last, as a wrong bitstream does.
    void disguise(uint8_t* trailer) const {
        if (fault.kind == Fault::FOREIGN_KERNEL) trailer[TRAILER_MAGIC] ^= 0xff;
        if (fault.kind == Fault::OLDER_KERNEL) trailer[TRAILER_VERSION] = 0;  // No driver knows it.
    }

    void write_control(Channel& channel, uint32_t value) {
        if (value & RESET) {
            mm2s = s2mm = Channel{};
            early_.clear();
            return;
        }
        if (channel.halted()) channel.flags &= ~IDLE;
        const bool failed = channel.flags & (INTERNAL_ERROR | SLAVE_ERROR | DECODE_ERROR);
        channel.control = failed ? value & ~RUN : value;  // Only a reset clears an error.
    }

    void start(Channel& channel, uint32_t length) {
        if (channel.halted()) return;
        channel.length = length;
        if (length == 0) return;
        if (channel.busy || channel.address % BusBytes) return fail(channel, INTERNAL_ERROR);
        channel.flags &= ~IDLE;
        channel.busy = true;
        channel.next = channel.address;
        channel.left = length;
        channel.pause = timing.latency;
        channel.beats_in_burst = 0;
    }

    void advance(Channel& channel, uint32_t bytes) {
        channel.next += bytes;
        channel.left -= bytes;
        if (++channel.beats_in_burst >= timing.burst_beats) {
            channel.beats_in_burst = 0;
            channel.pause = timing.gap;
        }
    }

    static void finish(Channel& channel) {
        channel.busy = false;
        channel.flags |= IDLE | DONE_EVENT;
    }

    static void fail(Channel& channel, Status error) {
        channel.busy = false;
        channel.control &= ~RUN;
        channel.flags |= error | ERROR_EVENT;
    }

    const Ddr ddr_;
    const uint32_t length_mask_;
    std::deque<Beat> early_;
};
