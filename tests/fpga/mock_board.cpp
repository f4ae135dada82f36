// The native executor on its mapped bus. A thread plays the DMA and a kernel that inverts bytes,
// behind plain memory that stands for the register windows.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>

#include "executor/executor.h"

#define CHECK(condition) ((condition) ? void() : (std::puts("failed: " #condition), std::exit(1)))

using namespace yolobox;
using namespace yolobox::executor;

namespace {

constexpr uint32_t kIdentity = 0x01014259, kBytes = 1000;
constexpr uint64_t kSourceAddress = 0x1'2000'0040, kTargetAddress = 0x3000'0080;
enum Word { kSendStatus = 1, kSendAddress = 6, kSendLength = 10, kReceive = 12 };

struct Outcome {
  int64_t failure = -1;
  std::vector<uint8_t> records;
  Counts counts;
  int host_syncs = 0;
};

// `status` is what the receive channel ends with, and `identity` what the trailer starts with.
Outcome run_job(uint32_t status, uint32_t identity, Interrupt&& stop = {}) {
  volatile uint32_t kernel[64] = {}, dma[64] = {};
  std::vector<uint8_t> source(kBytes + 1), target(2 * kBytes);
  std::iota(source.begin(), source.end(), 0);
  std::thread fabric([&] {
    while (kernel[0] != 1) std::this_thread::yield();
    std::atomic_thread_fence(std::memory_order_seq_cst);
    CHECK(kernel[8] == 0xfeedbeef);
    CHECK(dma[kSendAddress] == uint32_t(kSourceAddress) && dma[kSendAddress + 1] == 1);
    CHECK(dma[kReceive + kSendAddress] == kTargetAddress && dma[kReceive + kSendAddress + 1] == 0);
    CHECK(dma[kSendLength] == kBytes && dma[kReceive + kSendLength] == target.size());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // The executor must nap.
    for (uint32_t at = 0; at < kBytes; ++at) target[at] = ~source[at + 1];
    const Trailer trailer{identity, 0, 8, 0, kBytes / 4};
    std::memcpy(&target[kBytes], &trailer, sizeof trailer);
    dma[kReceive + kSendLength] = kBytes + sizeof trailer;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    dma[kSendStatus] = 2;
    dma[kReceive + kSendStatus] = status;
  });

  Windows windows{{kernel, dma}};
  const Bus bus = mapped_bus(windows);
  Job job;
  job.writes = {{0x20, 0xfeedbeef}};
  job.source = {source.data() + 1, kSourceAddress, kBytes, true, true};  // It starts in mid-line.
  job.target = {target.data(), kTargetAddress, uint32_t(target.size()), true, false};
  job.record_bytes = 4;
  job.timeout_cycles = status ? 4'000'000'000 : 4'000'000;
  Outcome outcome;
  const HostSync host = [&](const Span& span, uint32_t at, uint32_t bytes, bool to_device) {
    CHECK(to_device == (&span == &job.source) && at == 0);
    CHECK(bytes == (to_device ? kBytes : kBytes + sizeof(Trailer)));
    ++outcome.host_syncs;
  };
  try {
    run({&bus, kIdentity, true}, job, host, outcome.records, outcome.counts, stop);
  } catch (const Failure& failure) {
    outcome.failure = failure.code;
  }
  fabric.join();
  return outcome;
}

}  // namespace

int main() {
  const Outcome good = run_job(2, kIdentity);
  CHECK(good.failure == -1 && good.records.size() == kBytes);
  for (uint32_t at = 0; at < kBytes; ++at) CHECK(good.records[at] == uint8_t(~(at + 1)));
  CHECK(good.counts.writes == 8 && good.counts.reads == 1);
  CHECK(run_job(2, kIdentity + 1).failure == Failure::kBadPacket);
  CHECK(run_job(0x21, kIdentity).failure == Failure::kHalted);
  CHECK(run_job(0, kIdentity).failure == Failure::kReceiveTimeout);
  std::printf("syncs by the operating system: %d\n", good.host_syncs);
}
