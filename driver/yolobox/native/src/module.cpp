// yolobox.native._native, whose contents `_native.pyi` lists: the helpers that python.h declares,
// and the bindings of the CPU place.
#include <algorithm>
#include <cstring>

#include "frame.h"
#include "jobs.h"
#include "python.h"
#include "shortcut.h"

namespace yolobox {

void bind_executor(py::module_&);

namespace {

// These are never released, since a daemon thread may use them while Python exits.
py::handle ndarray, rows_type;
py::handle dtypes['z' - 'A' + 1];

// This is PyArray_NewFromDescr, or null if NumPy's ABI is neither version 1 nor version 2. Making
// the arrays of a result through Python would take a third of a frame on the fabric.
PyObject* (*new_from_descr)(PyObject* type, PyObject* dtype, int axes, const Index* shape,
                            const Index* strides, void* data, int flags, PyObject* parent);

void find_numpy() {
  const py::module_ numpy = py::module_::import("numpy");
  ndarray = py::object(numpy.attr("ndarray")).release();
  for (const char code : std::string("bBhHiIlLqQfd")) {
    dtypes[code - 'A'] = numpy.attr("dtype")(code).release();
  }
  const py::object core = py::getattr(numpy.attr("empty"), "__self__", py::none());
  const py::object capsule = py::getattr(core, "_ARRAY_API", py::none());
  if (!PyCapsule_IsValid(capsule.ptr(), nullptr)) return;
  constexpr int kAbiVersion = 0, kNewFromDescr = 94;  // These are positions in the table.
  void** table = static_cast<void**>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  if (reinterpret_cast<unsigned (*)()>(table[kAbiVersion])() >> 24 > 2) return;
  new_from_descr = reinterpret_cast<decltype(new_from_descr)>(table[kNewFromDescr]);
}

py::object checked(PyObject* made) {
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

void append_numbers(py::handle value, std::vector<double>& numbers) {
  if (py::isinstance<py::sequence>(value)) {
    for (const py::handle item : py::iter(value)) append_numbers(item, numbers);
  } else if (!value.is_none()) {
    numbers.push_back(value.cast<double>());
  }
}

py::object image_rows(const Candidate* kept, Index count) {
  int64_t* row;
  auto [xyxy, score, class_id] = columns_of(kept, count);
  py::object numbers = new_array(row, {count});
  for (Index index = 0; index < count; ++index) row[index] = kept[index].row;
  // A named tuple's own constructor is Python code, which would cost as much as the arrays do.
  py::object rows = allocate(rows_type, 4);
  Index field = 0;
  for (py::object* column : {&xyxy, &score, &class_id, &numbers}) {
    PyTuple_SET_ITEM(rows.ptr(), field++, column->release().ptr());
  }
  return rows;
}

// Reads a `spec.Candidates` whose columns are contiguous and have their stated dtypes.
std::vector<Candidate> candidates_of(const py::sequence& columns) {
  require(columns.size() == 5, "candidates have five columns");
  std::vector<Memory> held;
  for (const py::object column : columns) held.emplace_back(column);
  const Index count = held[0].size() / sizeof(int32_t);
  const int32_t *image = held[0].as<int32_t>(count), *class_id = held[2].as<int32_t>(count);
  const int64_t* row = held[1].as<int64_t>(count);
  const float* score = held[3].as<float>(count);
  const float* box = held[4].as<float>(int64_t{count} * kBoxFields);
  std::vector<Candidate> found;
  found.reserve(count);
  for (Index at = 0; at < count; ++at, box += kBoxFields) {
    found.push_back({row[at], image[at], class_id[at], score[at], {}});
    std::copy_n(box, kBoxFields, found.back().box);
  }
  return found;
}

py::list finish(const Selector& selector, const py::sequence& columns,
                       const py::buffer& photo_sizes) {
  const Memory memory(photo_sizes);
  const Index images = memory.size() / (2 * sizeof(int32_t));
  const int32_t* sizes = memory.as<int32_t>(2 * images);
  const std::vector<Candidate> found = candidates_of(columns);
  const auto work = [&](Interrupt& stop) { return selector.finish(found, sizes, images, stop); };
  return rows_of(without_gil(work), images);
}

py::list call_frame(const Frame& frame, const py::sequence& tensors,
                    const py::buffer& photo_sizes) {
  const std::vector<TensorSize>& expected = frame.tensors();
  require(tensors.size() == expected.size(), "the number of tensors is wrong");
  const Memory memory(photo_sizes);
  const int32_t* sizes = memory.as<int32_t>(int64_t{2} * frame.images());
  std::vector<Memory> held;
  std::vector<const void*> data(expected.size());
  held.reserve(expected.size());
  for (size_t at = 0; at < expected.size(); ++at) {
    const py::object tensor = tensors[at];
    data[at] = held.emplace_back(tensor).items(expected[at].items, expected[at].item_bytes);
  }
  const auto work = [&](Interrupt& stop) { return frame.run(data.data(), sizes, stop); };
  return rows_of(without_gil(work), frame.images());
}

std::vector<Settings> each_settings(const py::list& specs) {
  std::vector<Settings> each;
  for (const py::handle spec : specs) each.push_back(settings_of(spec.cast<py::dict>()));
  return each;
}

std::unique_ptr<Frame> make_frame(const Kernels& kernels, const py::list& inputs,
                                  const py::list& levels, const py::dict& selection) {
  return Frame::make(kernels, each_settings(inputs), each_settings(levels), settings_of(selection));
}

void call_decoder(const Decoder& decoder, const py::buffer& x, const py::buffer& image_sizes,
                  const py::buffer& box_array, const py::buffer& score_array, bool planar) {
  const Head& head = decoder.head();
  const Memory tensor(x), memory(image_sizes), boxes(box_array, true), scores(score_array, true);
  const void* data = tensor.items(head.tensor().items, head.tensor().item_bytes);
  const int32_t* sizes = memory.as<int32_t>(int64_t{2} * head.images);
  const int64_t rows = int64_t{head.images} * head.boxes();
  const DenseResult result{boxes.as<float>(rows * kBoxFields),
                           scores.as<float>(rows * head.classes), planar};
  without_gil([&](Interrupt& stop) { decoder.dense(data, sizes, result, stop); });
}

void copy_view(const Kernels& kernels, const py::buffer& to, const py::buffer& from) {
  const py::buffer_info dst = to.request(true), src = from.request();
  constexpr Index kItem = sizeof(float);
  require(dst.itemsize == kItem && src.itemsize == kItem, "both views must be float32");
  require(dst.shape == src.shape, "the views differ in shape");
  std::vector<Axis> axes;
  for (Index axis = 0; axis < dst.ndim; ++axis) {
    axes.push_back({dst.shape[axis], dst.strides[axis] / kItem, src.strides[axis] / kItem});
  }
  without_gil([&](Interrupt&) {
    copy(kernels, static_cast<float*>(dst.ptr), static_cast<const float*>(src.ptr), axes);
  });
}

template <class Prepared>
Prepared prepare(const Kernels& kernels, const py::dict& fields) {
  return Prepared(kernels, settings_of(fields));
}

void bind_cpu(py::module_& module) {
  py::class_<Decoder>(module, "Decoder").def("__call__", call_decoder);
  py::class_<Selector>(module, "Selector").def("finish", finish);
  py::class_<Frame>(module, "Frame").def("__call__", call_frame);
  py::class_<Shortcut>(module, "Shortcut")
      .def(py::init<py::object, const py::list&, const py::tuple&, py::object, int32_t>())
      .def("call", &Shortcut::call);
  py::class_<Kernels>(module, "Kernels")
      .def_readonly("name", &Kernels::name)
      .def("decoder", prepare<Decoder>)
      .def("selector", prepare<Selector>)
      .def("frame", make_frame)
      .def("copy", copy_view);
  module.def("variants", [] {
    py::list usable;
    for (const Kernels* kernels : variants()) {
      usable.append(py::cast(kernels, py::return_value_policy::reference));
    }
    return usable;
  });
}

}  // namespace

py::object empty_array(void*& data, std::initializer_list<Index> shape, char code) {
  const py::handle dtype = dtypes[code - 'A'];
  if (new_from_descr) {
    py::object array = checked(new_from_descr(ndarray.ptr(), dtype.inc_ref().ptr(), shape.size(),
                                              shape.begin(), nullptr, nullptr, 0, nullptr));
    std::memcpy(&data, array.ptr() + 1, sizeof data);  // It follows the object's header.
    return array;
  }
  py::list sides;
  for (const Index side : shape) sides.append(side);
  py::object array = ndarray(sides, dtype);
  data = Memory(array, true).data();
  return array;
}

py::object allocate(py::handle type, Index items) {
  auto* made = reinterpret_cast<PyTypeObject*>(type.ptr());
  return checked(made->tp_alloc(made, items));
}

std::array<py::object, 3> columns_of(const Candidate* rows, Index count) {
  float *xyxy, *score;
  int32_t* class_id;
  std::array<py::object, 3> columns{new_array(xyxy, {count, kBoxFields}), new_array(score, {count}),
                                    new_array(class_id, {count})};
  for (Index index = 0; index < count; ++index) {
    std::memcpy(xyxy + index * kBoxFields, rows[index].box, sizeof rows->box);
    score[index] = rows[index].score;
    class_id[index] = rows[index].class_id;
  }
  return columns;
}

py::list rows_of(const std::vector<Candidate>& kept, Index images) {
  return each_image(kept, images, image_rows);
}

Settings settings_of(const py::dict& fields) {
  Settings settings;
  for (const auto& [key, value] : fields) {
    const auto name = key.cast<std::string>();
    if (py::isinstance<py::str>(value)) {
      settings.texts[name] = value.cast<std::string>();
    } else {
      append_numbers(value, settings.lists[name]);
    }
  }
  return settings;
}

void bind_paint(py::module_& module);

}  // namespace yolobox

PYBIND11_MODULE(_native, module) {
  using namespace yolobox;
  find_numpy();
  rows_type = py::object(py::module_::import("yolobox.spec.frame").attr("Rows")).release();
  bind_cpu(module);
  bind_executor(module);
  bind_paint(module);
}
