#include <pybind11/stl.h>

#include "paint.h"
#include "python.h"

namespace yolobox {

void bind_paint(py::module_& module) {
  using Pair = std::array<Index, 2>;
  const auto make = [](Pair size, Pair whole, Pair corner, int channels, std::vector<int> order,
                       bool planar, int bar_value, std::vector<float> mean, std::vector<float> gain,
                       py::handle table) {
    const Memory entries(table);
    return Painter({size[0], size[1], whole[0], whole[1], corner[0], corner[1]},
                   {channels, order, planar, bar_value, mean, gain},
                   entries.items(Painter::kValues * order.size(), planar ? sizeof(float) : 1));
  };
  const auto paint = [](const Painter& painter, py::handle pixels, py::handle out) {
    const Memory from(pixels), to(out, true);
    const uint8_t* source = from.as<uint8_t>(painter.source_bytes());
    require(to.size() >= painter.result_bytes(), "the result does not fit its array");
    without_gil([&](Interrupt&) { painter.paint(source, static_cast<uint8_t*>(to.data())); });
  };
  py::class_<Painter>(module, "Painter")
      .def(py::init(make), py::arg("size"), py::arg("whole"), py::arg("corner"),
           py::arg("channels"), py::arg("order"), py::arg("planar"), py::arg("bar_value"),
           py::arg("mean"), py::arg("gain"), py::arg("table"))
      .def("__call__", paint)
      .def_property_readonly("vectorised", &Painter::vectorised);
}

}  // namespace yolobox
