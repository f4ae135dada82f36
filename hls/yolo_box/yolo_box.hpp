// Paddle's yolo_box between two AXI-Streams. docs/hardware.md has the contract.
#pragma once

#include "../common/yb_dataflow.hpp"
#include "yolo_box_interface.hpp"

void yolo_box(yb::Axis& src, yb::Axis& dst, yb::Word first_slot, yb::Word slot_count,
              yb::Word packet_records, const yb::Word slots[yb::SLOTS * yb::SLOT_WORDS],
              const yb::Word image_sizes[yb::JOB_IMAGES],
              const yb::Word anchors_x[yb::SLOTS * yb::SLOT_ANCHORS],
              const yb::Word anchors_y[yb::SLOTS * yb::SLOT_ANCHORS]);
