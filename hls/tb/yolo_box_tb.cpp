#include "../yolo_box/yolo_box.hpp"
#include "bench.hpp"

int main(int argc, char** argv) {
  return bench::run(argc, argv, yb::ADDRESS_BITS, [](yb::Axis& src, yb::Axis& dst, yb::Word* at) {
    yolo_box(src, dst, at[YOLO_BOX_FIRST_SLOT_OFFSET / 4], at[YOLO_BOX_SLOT_COUNT_OFFSET / 4],
             at[YOLO_BOX_PACKET_RECORDS_OFFSET / 4], at[YOLO_BOX_SELECTS_OFFSET / 4],
             at + YOLO_BOX_SELECTION_OFFSET / 4, at + YOLO_BOX_SLOTS_OFFSET / 4,
             at + YOLO_BOX_IMAGE_SIZES_OFFSET / 4, at + YOLO_BOX_ANCHORS_X_OFFSET / 4,
             at + YOLO_BOX_ANCHORS_Y_OFFSET / 4, at + YOLO_BOX_CLASS_THRESHOLDS_OFFSET / 4);
  });
}
