#include "executor.h"

#include <cstring>
#include <thread>

namespace yolobox::executor {
namespace {

using namespace std::chrono_literals;

// These are the AXI DMA's registers in direct mode, from AMD's PG021.
enum Channel : uint32_t { kSend = 0x00, kReceive = 0x30 };
enum Register : uint32_t { kStatus = 0x04, kAddress = 0x18, kAddressHigh = 0x1c, kLength = 0x28 };
constexpr uint32_t kIdle = 0x2, kHaltedOrFailed = 0x71;

constexpr uint32_t kApCtrl = 0x00, kApStart = 0x1;

// A sleep ends some 50 microseconds late, so a shorter wait is better spent polling. The naps are
// short for as long as a frame usually takes.
constexpr auto kSpin = 50us, kShortNap = 50us, kLongNap = 200us;
constexpr uint32_t kShortNaps = 40;
constexpr uint32_t kCyclesPerMicrosecond = 50;  // No fabric has a slower clock.

class Run {
 public:
  Run(const Target& target, const Job& job, Counts& counts, Interrupt& stop)
      : target_(target), bus_(*target.bus), job_(job), counts_(counts), stop_(stop) {}

  ~Run() {
    if (bus_.take_cycles) counts_.cycles += bus_.take_cycles(bus_.context);
  }

  uint16_t whole(const HostSync& host, std::vector<uint8_t>& records) {
    for (const Span* span : {&job_.source, &job_.target}) {
      if (span->dirty) sync(target_, host, *span, 0, span->bytes, true, counts_);
    }
    begin();
    // The receive side comes first: until it is armed again, the kernel holds the input back.
    uint16_t status;
    while ((status = take(host, records)) & kMore) start(kReceive, job_.target);
    end();
    return status;
  }

  void exchange() {
    begin();
    if (receive() != job_.target.bytes) throw Failure{Failure::kBadPacket};
    counts_.bytes_out += job_.target.bytes;
    end();
  }

 private:
  void begin() {
    for (const Write& each : job_.writes) write(kKernel, each.offset, each.word);
    start(kReceive, job_.target);
    if (job_.source.bytes) start(kSend, job_.source);
    write(kKernel, kApCtrl, kApStart);
  }

  void end() {
    if (job_.source.bytes) wait(kSend);
    counts_.bytes_in += job_.source.bytes;
  }

  uint32_t read(uint32_t offset, uint32_t& counter) {
    ++counter;
    const int64_t value = bus_.read(bus_.context, kDma, offset);
    if (value < 0) throw Failure{value};
    return value;
  }

  void write(Block block, uint32_t offset, uint32_t value) {
    ++counts_.writes;
    const int64_t result = bus_.write(bus_.context, block, offset, value);
    if (result < 0) throw Failure{result};
  }

  void start(Channel channel, const Span& span) {
    write(kDma, channel + kAddress, span.address);
    if (target_.wide_addresses) write(kDma, channel + kAddressHigh, span.address >> 32);
    write(kDma, channel + kLength, span.bytes);
  }

  bool is_idle(uint32_t channel) {
    const uint32_t status = read(channel + kStatus, counts_.polls);
    if (status & kHaltedOrFailed) throw Failure{Failure::kHalted};
    return status & kIdle;
  }

  // Naps are counted, not seconds. So a process that was suspended blames no hardware, and a
  // fabric whose clock runs only while it is polled gets as many cycles as any other.
  void wait(Channel channel) {
    if (is_idle(channel)) return;
    const auto spin_until = std::chrono::steady_clock::now() + kSpin;
    do {
      if (is_idle(channel)) return;
    } while (std::chrono::steady_clock::now() < spin_until);
    for (uint64_t naps = 0, cycles = 0; cycles < job_.timeout_cycles; ++naps) {
      const auto nap = naps < kShortNaps ? kShortNap : kLongNap;
      stop_.check();
      std::this_thread::sleep_for(nap);
      cycles += nap.count() * kCyclesPerMicrosecond;
      if (is_idle(channel)) return;
      if (naps % 16 == 15) is_idle(channel ^ kReceive);  // A fault there stalls this channel.
    }
    throw Failure{channel == kSend ? Failure::kSendTimeout : Failure::kReceiveTimeout};
  }

  // Waits for a packet, and gives its length.
  uint32_t receive() {
    stop_.check();
    wait(kReceive);
    return read(kReceive + kLength, counts_.reads);
  }

  // Waits for a packet, checks it, and gives its status.
  uint16_t take(const HostSync& host, std::vector<uint8_t>& records) {
    const Span& target = job_.target;
    const uint32_t bytes = receive();
    if (bytes < sizeof(Trailer) || bytes > target.bytes) throw Failure{Failure::kBadPacket};
    const uint32_t payload = bytes - sizeof(Trailer), skipped = job_.unread ? payload : 0;
    sync(target_, host, target, skipped, bytes - skipped, false, counts_);
    const Trailer trailer = trailer_at(target, payload);
    const uint64_t wanted =
        job_.record_bytes ? uint64_t{trailer.count} * job_.record_bytes : job_.payload_bytes;
    if (!is_sound(target_, trailer) || payload != wanted) throw Failure{Failure::kBadPacket};
    counts_.bytes_out += bytes;
    if (job_.record_bytes) {
      timed(counts_, counts_.copy_seconds,
            [&] { records.insert(records.end(), target.data, target.data + payload); });
      counts_.copied_bytes += payload;
    }
    return trailer.status;
  }

  const Target& target_;
  const Bus& bus_;
  const Job& job_;
  Counts& counts_;
  Interrupt& stop_;
};

}  // namespace

uint16_t run(const Target& target, const Job& job, const HostSync& host,
             std::vector<uint8_t>& records, Counts& counts, Interrupt& stop) {
  return Run(target, job, counts, stop).whole(host, records);
}

void exchange(const Target& target, const Job& job, Counts& counts, Interrupt& stop) {
  Run(target, job, counts, stop).exchange();
}

void sync(const Target& target, const HostSync& host, const Span& span, uint32_t offset,
          uint32_t bytes, bool to_device, Counts& counts) {
  const Bus& bus = *target.bus;
  if (!span.cached) return;
  if (!bus.sync) return host(span, offset, bytes, to_device);
  timed(counts, counts.cache_seconds, [&] {
    bus.sync(bus.context, span.data + offset, span.address + offset, bytes, to_device);
  });
}

Trailer trailer_at(const Span& span, uint32_t offset) {
  Trailer trailer;
  std::memcpy(&trailer, span.data + offset, sizeof trailer);
  return trailer;
}

bool is_sound(const Target& target, const Trailer& trailer) {
  return trailer.identity == target.identity && !(trailer.status & (kShort | kLong));
}

}  // namespace yolobox::executor
