#include "yolo_box.hpp"

#include "yolo_box_back.hpp"
#include "yolo_box_emit.hpp"
#include "yolo_box_filter.hpp"
#include "yolo_box_free.hpp"
#include "yolo_box_front.hpp"
#include "yolo_box_gather.hpp"
#include "yolo_box_plan.hpp"
#include "yolo_box_planes.hpp"
#include "yolo_box_scout.hpp"
#include "yolo_box_select.hpp"

namespace yb {

// `plan` reads an answer ahead, so twice as many beats must be able to wait as in the RTL.
constexpr int WAITING_BEATS = 2 * INPUT_DEPTH;

static void decode_head(Axis& src, Axis& dst, const Head head, const FreeSlot free_slot,
                        const Selection selection, const Word image_sizes[JOB_IMAGES],
                        const Word anchors_x[SLOTS * SLOT_ANCHORS],
                        const Word anchors_y[SLOTS * SLOT_ANCHORS],
                        const Word class_thresholds[TABLE_CLASSES],
                        const Beat class_cutoffs[CUTOFF_BEATS]) {
#pragma HLS DATAFLOW
#pragma HLS STABLE variable=head
#pragma HLS STABLE variable=free_slot
#pragma HLS STABLE variable=selection
  YB_FIFO(Beat, arrived, 2);
  YB_FIFO(Beat, waiting, WAITING_BEATS);
  YB_FIFO(bool, answers, WAITING_BEATS);
  YB_FIFO(Planned, planned, 2);
  YB_FIFO(Aligned, aligned, 2);
  YB_FIFO(Paired, paired, 2);
  YB_FIFO(Filtered, filtered, 2);
  YB_FIFO(Retained, retained, 2);
  YB_FIFO(Filtered, thinned, 2);
  YB_FIFO(Weighed, weighed, 2);
  YB_FIFO(Weighed, chosen, 2);
  YB_FIFO(Sifted, sifted, QUEUE_DEPTH);  // lets the bus run on while a cluster's records are made
  YB_FIFO(Issued, issued, 2);
  YB_FIFO(Recalled, recalled, 2);
  YB_FIFO(Filled, filled, 2);
  YB_FIFO(Activated, activated, 2);
  YB_FIFO(Cornered, cornered, 2);
  YB_FIFO(Candidate, assembled, 2);
  YB_FIFO(Beat, free_beats, 2);
  YB_FIFO(Beat, free_cutoffs, 2);
  YB_FIFO(Candidate, decoded, 2);
  YB_FIFO(Candidate, offered, 2);
  YB_FIFO(Candidate, direct, 2);
  YB_FIFO(Candidate, admitted, 2);
  YB_FIFO(Candidate, kept, 2);
  YB_FIFO(Candidate, rows, 2);
  YB_FIFO(Verdict, verdict, 2);

  YB_STAGE(intake, head, free_slot, src, arrived, free_beats, verdict);
  YB_STAGE(scout, head, arrived, waiting, answers);
  YB_STAGE(plan, head, answers, planned);
  YB_STAGE(align, waiting, planned, aligned);
  YB_STAGE(cutoffs, head, free_slot, class_cutoffs, aligned, paired, free_cutoffs);
  YB_STAGE(filter, head, paired, filtered);
  YB_STAGE(retain, head, filtered, retained);
  YB_STAGE(thin, head, retained, thinned);
  YB_STAGE(weigh, head, thinned, weighed);
  YB_STAGE(choose, head, weighed, chosen);
  YB_STAGE(sift, head, chosen, sifted);
  YB_STAGE(issue, head, sifted, issued);
  YB_STAGE(recall, head, issued, recalled);
  YB_STAGE(fill, head, anchors_x, anchors_y, recalled, filled);
  YB_STAGE(activate, head, filled, activated);
  YB_STAGE(corner, head, image_sizes, activated, cornered);
  YB_STAGE(assemble, head, cornered, assembled);
  YB_STAGE(decode_free, head, free_slot, free_beats, free_cutoffs, decoded);
  YB_STAGE(route, head, assembled, decoded, offered, direct);
  YB_STAGE(admit, selection, class_thresholds, offered, admitted);
  YB_STAGE(select_rows, head, selection, admitted, kept);
  YB_STAGE(merge, head, kept, direct, rows);
  YB_STAGE(emit, head, rows, verdict, dst);
}

// Returns WORDS words of a window, from `first` on, with the first one lowest.
template <int WORDS>
static ap_uint<32 * WORDS> load(const Word window[], int first) {
  ap_uint<32 * WORDS> bits = 0;
words:
  for (int word = 0; word < WORDS; word++) {
#pragma HLS PIPELINE II=1
    bits >>= 32;
    bits.range(32 * WORDS - 1, 32 * WORDS - 32) = window[first + word];
  }
  return bits;
}

}  // namespace yb

void yolo_box(yb::Axis& src, yb::Axis& dst, yb::Word first_slot, yb::Word slot_count,
              yb::Word packet_records, yb::Word selects,
              const yb::Word selection[yb::SELECTION_WORDS],
              const yb::Word slots[yb::SLOTS * yb::SLOT_WORDS],
              const yb::Word image_sizes[yb::JOB_IMAGES],
              const yb::Word anchors_x[yb::SLOTS * yb::SLOT_ANCHORS],
              const yb::Word anchors_y[yb::SLOTS * yb::SLOT_ANCHORS],
              const yb::Word class_thresholds[yb::TABLE_CLASSES],
              const yb::Beat class_cutoffs[yb::CUTOFF_BEATS]) {
#pragma HLS INTERFACE mode=axis port=src
#pragma HLS INTERFACE mode=axis port=dst
#pragma HLS INTERFACE mode=s_axilite port=return bundle=control
  YB_ARGUMENT(first_slot, YOLO_BOX_FIRST_SLOT_OFFSET)
  YB_ARGUMENT(slot_count, YOLO_BOX_SLOT_COUNT_OFFSET)
  YB_ARGUMENT(packet_records, YOLO_BOX_PACKET_RECORDS_OFFSET)
  YB_ARGUMENT(selects, YOLO_BOX_SELECTS_OFFSET)
  YB_ARGUMENT(selection, YOLO_BOX_SELECTION_OFFSET)
  YB_ARGUMENT(slots, YOLO_BOX_SLOTS_OFFSET)
  YB_ARGUMENT(image_sizes, YOLO_BOX_IMAGE_SIZES_OFFSET)
  YB_ARGUMENT(anchors_x, YOLO_BOX_ANCHORS_X_OFFSET)
  YB_ARGUMENT(anchors_y, YOLO_BOX_ANCHORS_Y_OFFSET)
  YB_ARGUMENT(class_thresholds, YOLO_BOX_CLASS_THRESHOLDS_OFFSET)
  YB_ARGUMENT(class_cutoffs, YOLO_BOX_CLASS_CUTOFFS_OFFSET)

  yb::Selection settings;
  settings.unpack(yb::load<yb::SELECTION_WORDS>(selection, 0));

  // An empty job goes round once too, since only the last stage may send the trailer.
  const ap_uint<5> count = slot_count;
  ap_uint<5> number = 0;
heads:
  do {
#pragma HLS LOOP_TRIPCOUNT min=1 max=3
    yb::Head head;
    head.index = first_slot + number;
    const auto bits = yb::load<yb::SLOT_WORDS>(slots, head.index * yb::SLOT_WORDS);
    yb::FreeSlot free_slot;
    free_slot.unpack(bits);
    head.slot.unpack(bits);
    if (COMPACT) head.slot.interleaved = true;
    head.number = (selects >> yb::FIRST_HEAD_BIT) + number;
    head.empty = count == 0;
    head.first = number == 0;
    head.last = number + 1 >= count;
    head.ends_frame = head.last && !selects[yb::GOES_ON_BIT];
    head.anchor_free = !head.empty && bits[yb::ANCHOR_FREE_BIT];
    head.unit = yb::unit_of(head.slot, yb::is_anchored(head));
    head.selects = selects[0];
    head.filters = selects[yb::FILTERS_BIT];
    head.packet_records = packet_records;
    yb::decode_head(src, dst, head, free_slot, settings, image_sizes, anchors_x, anchors_y,
                    class_thresholds, class_cutoffs);
  } while (++number < count);
}
