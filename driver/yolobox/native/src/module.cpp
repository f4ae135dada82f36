// yolobox.cpu._native, whose functions `_native.pyi` lists. Arrays come and go through the buffer
// protocol, so the module is bound to no version of NumPy.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cstring>
#include <deque>
#include <memory>
#include <stdexcept>

#include "jobs.h"

namespace yolobox {
namespace {

struct PythonError {};  // the interpreter's error indicator is already set

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

Owned own(PyObject* object) {
  if (!object) throw PythonError{};
  return Owned(object);
}

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// An object's memory, held in place for as long as this lives.
class Buffer {
 public:
  explicit Buffer(PyObject* object, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(object, &view_, flags) != 0) throw PythonError{};
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }

  template <class T>
  T* as(int64_t count) const {
    require(view_.len == count * int64_t{sizeof(T)}, "an array has the wrong size");
    require(count == 0 || reinterpret_cast<uintptr_t>(view_.buf) % alignof(T) == 0,
            "an array is not aligned");
    return static_cast<T*>(view_.buf);
  }

 private:
  Py_buffer view_;
};

PyObject* numpy_empty;
PyObject *int32, *int64, *float32;

// A new NumPy array of `count` items, or of `count` rows of `width`.
template <class T>
Owned new_array(T*& data, PyObject* dtype, Index count, Index width = 0) {
  const Owned shape = own(width ? Py_BuildValue("nn", count, width) : PyLong_FromSsize_t(count));
  PyObject* arguments[] = {shape.get(), dtype};
  Owned array = own(PyObject_Vectorcall(numpy_empty, arguments, 2, nullptr));
  data = Buffer(array.get(), PyBUF_WRITABLE).as<T>(int64_t{count} * (width ? width : 1));
  return array;
}

template <class Work>
auto without_gil(const Work& work) {
  struct Unlock {
    PyThreadState* state = PyEval_SaveThread();
    ~Unlock() { PyEval_RestoreThread(state); }
  } unlock;
  return work();
}

template <class T>
T unpack(PyObject* bytes) {
  T value;
  std::memcpy(&value, Buffer(bytes).as<char>(sizeof value), sizeof value);
  return value;
}

Input input_of(PyObject* packed_head, const Buffer& tensor) {
  const Head head = unpack<Head>(packed_head);
  const int64_t count = int64_t{head.images} * head.image_stride;
  if (head.int8) return {head, tensor.as<int8_t>(count)};
  return {head, tensor.as<float>(count)};
}

Owned py_variants(PyObject*) {
  Owned names = own(PyList_New(0));
  for (const Kernels* kernels : variants()) {
    const Owned name = own(PyUnicode_FromString(kernels->name));
    if (PyList_Append(names.get(), name.get()) != 0) throw PythonError{};
  }
  return names;
}

template <class... Targets>
const Kernels& parse(PyObject* arguments, const char* format, Targets*... targets) {
  int variant;
  if (!PyArg_ParseTuple(arguments, format, &variant, targets...)) throw PythonError{};
  return *variants().at(variant);
}

Owned py_decode(PyObject* arguments) {
  PyObject *head, *x, *image_sizes, *box_array, *score_array;
  int planar;
  const Kernels& kernels =
      parse(arguments, "iOOOOOp", &head, &x, &image_sizes, &box_array, &score_array, &planar);
  const Buffer tensor(x), sizes(image_sizes);
  const Buffer boxes(box_array, PyBUF_WRITABLE), scores(score_array, PyBUF_WRITABLE);
  const Input input = input_of(head, tensor);
  const int64_t images = input.head.images, rows = images * input.head.boxes();
  const DenseResult result{boxes.as<float>(rows * kBoxFields),
                           scores.as<float>(rows * input.head.classes), planar != 0};
  without_gil([&] { decode(kernels, input, sizes.as<int32_t>(2 * images), result); });
  return own(Py_NewRef(Py_None));
}

Owned py_select(PyObject* arguments) {
  PyObject *heads, *xs, *image_sizes;
  float threshold;
  const Kernels& kernels = parse(arguments, "iOOOf", &heads, &xs, &image_sizes, &threshold);
  const Index count = PySequence_Size(heads);
  require(count > 0 && count == PySequence_Size(xs), "each head needs one tensor");
  const Buffer sizes(image_sizes);
  std::deque<Buffer> tensors;
  std::vector<Input> inputs;
  inputs.reserve(count);
  const int32_t* sides = nullptr;
  for (Index index = 0; index < count; ++index) {
    tensors.emplace_back(own(PySequence_GetItem(xs, index)).get());
    inputs.push_back(input_of(own(PySequence_GetItem(heads, index)).get(), tensors.back()));
    sides = sizes.as<int32_t>(int64_t{2} * inputs.back().head.images);
  }
  const auto found = without_gil([&] { return Selection(kernels, inputs, sides, threshold); });

  Columns columns{};
  columns.count = found.count();
  const Owned image = new_array(columns.image, int32, columns.count);
  const Owned row = new_array(columns.row, int64, columns.count);
  const Owned class_id = new_array(columns.class_id, int32, columns.count);
  const Owned score = new_array(columns.score, float32, columns.count);
  const Owned box = new_array(columns.box, float32, columns.count, kBoxFields);
  found.write(columns);
  return own(PyTuple_Pack(5, image.get(), row.get(), class_id.get(), score.get(), box.get()));
}

Owned py_suppress(PyObject* arguments) {
  PyObject *packed, *fields[5];
  Py_ssize_t images;
  const Kernels& kernels = parse(arguments, "iOnOOOOO", &packed, &images, &fields[0], &fields[1],
                                 &fields[2], &fields[3], &fields[4]);
  require(images >= 0, "the number of images is negative");
  const NmsSettings settings = unpack<NmsSettings>(packed);
  const Buffer image(fields[0]), row(fields[1]), class_id(fields[2]);
  const Buffer score(fields[3]), box(fields[4]);
  const Index count = score->len / sizeof(float);
  const Columns candidates{count,
                           image.as<int32_t>(count),
                           row.as<int64_t>(count),
                           class_id.as<int32_t>(count),
                           score.as<float>(count),
                           box.as<float>(int64_t{count} * kBoxFields)};
  const auto kept = without_gil([&] { return Suppression(kernels, candidates, images, settings); });

  float* out_data;
  int32_t* counts_data;
  int64_t* rows_data;
  const Owned out = new_array(out_data, float32, kept.count(), 2 + kBoxFields);
  const Owned counts = new_array(counts_data, int32, images);
  const Owned rows = new_array(rows_data, int64, kept.count());
  kept.write(out_data, counts_data, rows_data);
  return own(PyTuple_Pack(3, out.get(), counts.get(), rows.get()));
}

Owned py_copy(PyObject* arguments) {
  PyObject *dst_array, *src_array;
  const Kernels& kernels = parse(arguments, "iOO", &dst_array, &src_array);
  const Buffer dst(dst_array, PyBUF_STRIDES | PyBUF_WRITABLE), src(src_array, PyBUF_STRIDES);
  constexpr Index kItem = sizeof(float);
  require(dst->itemsize == kItem && src->itemsize == kItem, "both views must be float32");
  require(dst->ndim == src->ndim && std::equal(dst->shape, dst->shape + dst->ndim, src->shape),
          "the views differ in shape");
  std::vector<Axis> axes;
  for (int axis = 0; axis < dst->ndim; ++axis) {
    axes.push_back({dst->shape[axis], dst->strides[axis] / kItem, src->strides[axis] / kItem});
  }
  without_gil([&] {
    copy(kernels, static_cast<float*>(dst->buf), static_cast<const float*>(src->buf), axes);
  });
  return own(Py_NewRef(Py_None));
}

template <Owned (*kFunction)(PyObject*)>
PyObject* guarded(PyObject*, PyObject* arguments) {
  try {
    return kFunction(arguments).release();
  } catch (const PythonError&) {
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

PyMethodDef functions[] = {
    {"variants", guarded<py_variants>, METH_NOARGS, nullptr},
    {"decode", guarded<py_decode>, METH_VARARGS, nullptr},
    {"select", guarded<py_select>, METH_VARARGS, nullptr},
    {"suppress", guarded<py_suppress>, METH_VARARGS, nullptr},
    {"copy", guarded<py_copy>, METH_VARARGS, nullptr},
    {},
};

PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_native", nullptr, -1, functions, nullptr, nullptr, nullptr, nullptr};

Owned create_module(PyObject*) {
  const Owned numpy = own(PyImport_ImportModule("numpy"));
  const auto dtype = [&](const char* name) {
    return own(PyObject_CallMethod(numpy.get(), "dtype", "s", name)).release();
  };
  numpy_empty = own(PyObject_GetAttrString(numpy.get(), "empty")).release();
  int32 = dtype("int32");
  int64 = dtype("int64");
  float32 = dtype("float32");
  return own(PyModule_Create(&definition));
}

}  // namespace
}  // namespace yolobox

PyMODINIT_FUNC PyInit__native() {
  return yolobox::guarded<yolobox::create_module>(nullptr, nullptr);
}
