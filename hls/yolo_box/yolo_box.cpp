#include "yolo_box.hpp"

#include "yolo_box_back.hpp"
#include "yolo_box_emit.hpp"
#include "yolo_box_front.hpp"
#include "yolo_box_gather.hpp"
#include "yolo_box_plan.hpp"

namespace yb {

static void decode_head(Axis& src, Axis& dst, const Head head, const Word image_sizes[JOB_IMAGES],
                        const Word anchors_x[SLOTS * SLOT_ANCHORS],
                        const Word anchors_y[SLOTS * SLOT_ANCHORS]) {
#pragma HLS DATAFLOW
#pragma HLS STABLE variable=head
  YB_FIFO(Planned, planned, 2);
  YB_FIFO(Aligned, aligned, 2);
  YB_FIFO(Weighed, weighed, 2);
  YB_FIFO(Sifted, sifted, QUEUE_DEPTH);  // lets the bus run on while a cluster's records are made
  YB_FIFO(Issued, issued, 2);
  YB_FIFO(Recalled, recalled, 2);
  YB_FIFO(Filled, filled, 2);
  YB_FIFO(Activated, activated, 2);
  YB_FIFO(Cornered, cornered, 2);
  YB_FIFO(Candidate, assembled, 2);
  YB_FIFO(Verdict, verdict, 2);

  YB_STAGE(plan, head, planned);
  YB_STAGE(align, head, src, planned, aligned, verdict);
  YB_STAGE(weigh, head, aligned, weighed);
  YB_STAGE(sift, head, weighed, sifted);
  YB_STAGE(issue, head, sifted, issued);
  YB_STAGE(recall, head, issued, recalled);
  YB_STAGE(fill, head, anchors_x, anchors_y, recalled, filled);
  YB_STAGE(activate, head, filled, activated);
  YB_STAGE(corner, head, image_sizes, activated, cornered);
  YB_STAGE(assemble, head, cornered, assembled);
  YB_STAGE(emit, head, assembled, verdict, dst);
}

static Slot load_slot(const Word slots[SLOTS * SLOT_WORDS], ap_uint<4> index) {
  ap_uint<32 * SLOT_WORDS> bits = 0;
load:
  for (int word = 0; word < SLOT_WORDS; word++) {
#pragma HLS PIPELINE II=1
    bits >>= 32;
    bits.range(32 * SLOT_WORDS - 1, 32 * SLOT_WORDS - 32) = slots[index * SLOT_WORDS + word];
  }
  Slot slot;
  slot.unpack(bits);
  return slot;
}

}  // namespace yb

void yolo_box(yb::Axis& src, yb::Axis& dst, yb::Word first_slot, yb::Word slot_count,
              yb::Word packet_records, const yb::Word slots[yb::SLOTS * yb::SLOT_WORDS],
              const yb::Word image_sizes[yb::JOB_IMAGES],
              const yb::Word anchors_x[yb::SLOTS * yb::SLOT_ANCHORS],
              const yb::Word anchors_y[yb::SLOTS * yb::SLOT_ANCHORS]) {
#pragma HLS INTERFACE mode=axis port=src
#pragma HLS INTERFACE mode=axis port=dst
#pragma HLS INTERFACE mode=s_axilite port=return bundle=control
  YB_ARGUMENT(first_slot, YOLO_BOX_FIRST_SLOT_OFFSET)
  YB_ARGUMENT(slot_count, YOLO_BOX_SLOT_COUNT_OFFSET)
  YB_ARGUMENT(packet_records, YOLO_BOX_PACKET_RECORDS_OFFSET)
  YB_ARGUMENT(slots, YOLO_BOX_SLOTS_OFFSET)
  YB_ARGUMENT(image_sizes, YOLO_BOX_IMAGE_SIZES_OFFSET)
  YB_ARGUMENT(anchors_x, YOLO_BOX_ANCHORS_X_OFFSET)
  YB_ARGUMENT(anchors_y, YOLO_BOX_ANCHORS_Y_OFFSET)

  // An empty job goes round once too, since only the last stage may send the trailer.
  const ap_uint<5> count = slot_count;
  ap_uint<5> number = 0;
heads:
  do {
#pragma HLS LOOP_TRIPCOUNT min=1 max=3
    yb::Head head;
    head.index = first_slot + number;
    head.slot = yb::load_slot(slots, head.index);
    head.number = number;
    head.empty = count == 0;
    head.last = number + 1 >= count;
    head.packet_records = packet_records;
    yb::decode_head(src, dst, head, image_sizes, anchors_x, anchors_y);
  } while (++number < count);
}
