// The types that pass between the stages of resize.
package resize_pkg;
  import resize_interface_pkg::*;

  localparam int RING_BITS = $clog2(RING_BYTES);

  typedef logic [$clog2(MAX_SIDE)-1:0] index_t;  // of a row or a column
  typedef logic [26:0] bytes_t;  // a length or a position in the source, up to 64 MiB
  typedef logic [WEIGHT_BITS:0] weight_t;  // 0 to 1
  typedef logic [3:0][7:0] pixel_t;

  // Counts the bytes that a ring has been given. It wraps, but late enough that the difference of
  // a writer and a reader keeps its sign.
  typedef logic [RING_BITS+2:0] cursor_t;

  // A place on one axis of the source, in 2048ths of a pixel, and what its division left. It can lie
  // half a pixel before the first one, and a step past the last.
  typedef logic signed [$bits(index_t)+WEIGHT_BITS+1:0] position_t;
  typedef logic [$bits(index_t):0] rest_t;

  // How the output's positions on one axis follow from one another.
  typedef struct packed {
    position_t start;
    position_t step;
    rests_t    rests;
    rest_t     room;   // the greatest rest to which the step's adds no carry
    whole_t    whole;
  } walk_t;

  // The registers, held while a job runs.
  typedef struct packed {
    logic        loads;
    bytes_t      source_bytes;
    logic [14:0] row_bytes;
    logic        narrow;        // rows are shorter than a beat, so both rings take every beat
    logic [13:0] last_offset;   // of a row's last pixel
    index_t      last_source_row;
    index_t      last_col;
    index_t      last_row;
    logic        has_pixels;
    logic [2:0]  channels;
    logic        swap;
    logic        map;
    walk_t       across;
    walk_t       down;
  } job_t;

  // How the four source pixels of an output pixel are blended.
  typedef struct packed {
    weight_t right;
    weight_t lower;
    logic    upper_ring;
    logic    lower_ring;
    logic    last;        // of the job
  } mix_t;

  // One output pixel, and where its source pixels lie in the rings.
  typedef struct packed {
    bytes_t                    needed;     // source bytes up to the end of its lower row
    cursor_t [1:0]             row_start;  // what lies before this is free
    logic [1:0][RING_BITS-1:0] address;    // of its left pixel
    mix_t                      mix;
  } step_t;
endpackage
