// The executor as Python sees it. It reads the named tuples of fpga/job.py and fpga/buffers.py.
#include <optional>

#include "executor.h"
#include "python.h"
#include "row_reader.h"

namespace yolobox::executor {
namespace {

enum JobField { kWrites, kSource, kTarget, kPayloadBytes, kRecordBytes, kUnread, kJobFields };
enum SpanField { kBuffer, kOffset, kBytes, kChunk, kSpanFields };

// These names are never released, since a daemon thread may use them while Python exits.
py::handle device_name, freed_name, address_name, coherent_name;

py::handle field(py::handle tuple, int index) { return PyTuple_GET_ITEM(tuple.ptr(), index); }

void require_tuple(py::handle value, Py_ssize_t size) {
  require(PyTuple_Check(value.ptr()) && PyTuple_GET_SIZE(value.ptr()) == size,
          "a job, a span or a write is not a tuple of its size");
}

int64_t integer(py::handle value) {
  const int64_t number = PyLong_AsLongLong(value.ptr());
  if (number == -1 && PyErr_Occurred()) throw py::error_already_set();
  return number;
}

// Calls Python from a thread that has released the GIL. See GilRelease for the sleep.
bool call_with_gil(py::handle function, py::handle span, uint32_t offset, uint32_t bytes,
                   bool to_device) noexcept {
  try {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject* result = PyObject_CallFunction(function.ptr(), "OIIO", span.ptr(), offset, bytes,
                                             to_device ? Py_True : Py_False);
    Py_XDECREF(result);
    PyGILState_Release(state);
    return result != nullptr;
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

// It runs one job at a time, under its kernel's lock.
class Executor {
 public:
  // `bus` is the Bus of a simulated board, or the two register windows of a real one.
  Executor(const py::tuple& bus, py::object device, const py::dict& limits, py::object host_sync)
      : device_(std::move(device)), host_sync_(std::move(host_sync)) {
    for (const py::handle each : bus) held_.emplace_back(each, true);
    if (held_.size() == 2) {
      windows_ = {{static_cast<uint32_t*>(held_[0].data()), static_cast<uint32_t*>(held_[1].data())}};
      mapped_ = mapped_bus(windows_);
    } else {
      require(held_.size() == 1 && held_[0].size() == sizeof(Bus), "this is no bus");
    }
    const int address_bits = limits["address_bits"].cast<int>();
    target_ = {held_.size() == 2 ? &mapped_ : static_cast<const Bus*>(held_[0].data()),
               limits["identity"].cast<uint32_t>(), address_bits > 32};
    reach_ = uint64_t{1} << std::min(address_bits, 63);
    alignment_ = limits["alignment"].cast<uint32_t>();
    max_transfer_ = limits["max_transfer"].cast<uint32_t>();
  }
  Executor(const Executor&) = delete;

  // Gives the rows if there is a reader, else the records. After a failure it gives its code.
  py::object run(py::handle given, py::handle writes, uint64_t cycles, const RowReader* reader,
                 bool is_timed) {
    counts_ = {};
    counts_.timed = is_timed;
    status_ = 0;
    std::optional<Memory> source, target;
    std::vector<uint8_t> records;
    std::vector<Candidate> rows;
    Job job;
    try {
      require_tuple(given, kJobFields);
      if (!field(given, kSource).is_none()) job.source = span_of(field(given, kSource), source);
      job.target = span_of(field(given, kTarget), target);
      job.payload_bytes = integer(field(given, kPayloadBytes));
      job.record_bytes = integer(field(given, kRecordBytes));
      job.unread = field(given, kUnread).ptr() == Py_True;
      job.timeout_cycles = cycles;
      require(PyTuple_Check(writes.ptr()), "writes must be a tuple");
      for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(writes.ptr()); ++index) {
        job.writes.push_back(write_of(field(writes, index)));
      }
      const std::pair<const Job*, py::handle> both{&job, given};
      const HostSync host = [this, &both](const Span& span, uint32_t at, uint32_t bytes, bool out) {
        const py::handle which = field(both.second, &span == &both.first->source ? kSource : kTarget);
        if (!call_with_gil(host_sync_, which, at, bytes, out)) throw Interrupted{};
      };
      without_gil([&](Interrupt& stop) {
        status_ = executor::run(target_, job, host, records, counts_, stop);
        take_cycles();
        if (!reader || status_ & kLost) return;
        if (status_ & kOverflow || !reader->selects) counts_.cpu_finished = reader->images();
        timed(counts_, counts_.cpu_seconds,
              [&] { rows = reader->read(records.data(), records.size(), status_, stop); });
      });
    } catch (const Failure& failure) {
      take_cycles();
      return py::int_(failure.code);
    }
    if (reader && status_ & kLost) return py::none();
    if (reader) return rows_of(rows, reader->images());
    return py::bytes(reinterpret_cast<const char*>(records.data()), records.size());
  }

  py::tuple counts() const {
    using namespace py::literals;
    const Counts& c = counts_;
    return py::make_tuple(
        py::dict("register_writes"_a = c.writes, "register_reads"_a = c.reads, "polls"_a = c.polls,
                 "bytes_in"_a = c.bytes_in, "bytes_out"_a = c.bytes_out,
                 "copied_bytes"_a = c.copied_bytes, "cpu_finished"_a = c.cpu_finished),
        py::dict("copy"_a = c.copy_seconds, "cache"_a = c.cache_seconds, "cpu"_a = c.cpu_seconds),
        c.cycles);
  }

  uint16_t status() const { return status_; }

 private:
  void take_cycles() {
    const Bus& bus = *target_.bus;
    if (bus.take_cycles) counts_.cycles += bus.take_cycles(bus.context);
  }

  Write write_of(py::handle write) const {
    require_tuple(write, 2);
    const int64_t offset = integer(field(write, 0));
    require(held_.size() == 1 || (0 <= offset && offset + 4 <= held_[kKernel].size()),
            "a write lies outside the kernel's registers");
    return {static_cast<uint32_t>(offset), static_cast<uint32_t>(integer(field(write, 1)))};
  }

  Span span_of(py::handle span, std::optional<Memory>& memory) const {
    require_tuple(span, kSpanFields);
    const py::handle buffer = field(span, kBuffer);
    if (!py::getattr(buffer, device_name).is(device_) ||
        py::getattr(buffer, freed_name).ptr() != Py_False) {
      throw Failure{Failure::kRefused};
    }
    const int64_t offset = integer(field(span, kOffset)), bytes = integer(field(span, kBytes));
    const uint64_t address = integer(py::getattr(buffer, address_name)) + offset;
    memory.emplace(buffer);
    if (bytes <= 0 || bytes > max_transfer_ || address & (alignment_ - 1) ||
        address + bytes > reach_ || offset < 0 || offset + bytes > memory->size()) {
      throw Failure{Failure::kRefused};
    }
    return {static_cast<uint8_t*>(memory->data()) + offset, address, static_cast<uint32_t>(bytes),
            py::getattr(buffer, coherent_name).ptr() != Py_True, field(span, kChunk).is_none()};
  }

  const py::object device_, host_sync_;
  std::vector<Memory> held_;
  Windows windows_{};
  Bus mapped_{};
  Target target_;
  uint64_t reach_;
  uint32_t alignment_, max_transfer_;
  Counts counts_;
  uint16_t status_ = 0;
};

RowReader make_reader(const Selector& selector, const py::buffer& heads, const py::buffer& sizes,
                      bool selects) {
  const Memory table(heads), photos(sizes);
  const Index head_count = table.size() / sizeof(RowReader::Head), sides = photos.size() / 4;
  const auto* head = reinterpret_cast<const RowReader::Head*>(table.as<int64_t>(2 * head_count));
  const int32_t* side = photos.as<int32_t>(sides);
  return {selector, {head, head + head_count}, {side, side + sides}, selects};
}

py::object call_reader(const RowReader& reader, const py::buffer& records, uint16_t status) {
  if (status & kLost) return py::none();
  const Memory memory(records);
  const auto* data = static_cast<const uint8_t*>(memory.data());
  const auto work = [&](Interrupt& stop) { return reader.read(data, memory.size(), status, stop); };
  return rows_of(without_gil(work), reader.images());
}

}  // namespace
}  // namespace yolobox::executor

namespace yolobox {

void bind_executor(py::module_& module) {
  using namespace executor;
  device_name = PyUnicode_InternFromString("device");
  freed_name = PyUnicode_InternFromString("freed");
  address_name = PyUnicode_InternFromString("device_address");
  coherent_name = PyUnicode_InternFromString("coherent");
  py::class_<RowReader>(module, "RowReader")
      .def(py::init(&make_reader), py::keep_alive<1, 2>())
      .def_readonly("selects", &RowReader::selects)
      .def("__call__", call_reader);
  py::class_<Executor>(module, "Executor")
      .def(py::init<const py::tuple&, py::object, const py::dict&, py::object>())
      .def("run", &Executor::run)
      .def_property_readonly("status", &Executor::status)
      .def("counts", &Executor::counts);
}

}  // namespace yolobox
