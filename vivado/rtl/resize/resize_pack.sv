// Packs pixels into beats, fills the last one with zeros, and sends the trailer once the input
// packet is closed.
`default_nettype none

module resize_pack
  import yb_interface_pkg::*, resize_interface_pkg::*, resize_pkg::*;
#(
    parameter int BUS_BITS = 128,
    parameter bit COMPACT  = 0
) (
    input wire       clk,
    input wire       clear,
    input wire       advance,     // the output takes a beat, if there is one
    input wire       has_pixels,
    input wire [2:0] channels,

    input wire           in_valid,
    input wire pixel_t   in,
    input wire verdict_t verdict,

    output logic                valid,
    output logic [BUS_BITS-1:0] beat,
    output logic                last,
    output logic                finished
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int SHIFT = $clog2(BYTES);
  localparam int SPILL = 2;  // bytes of a 3-byte pixel that can reach into the next beat

  // Step 1 turns the pixel so that its bytes lie over their places in any word of the beat.
  logic [SHIFT-1:0] filled_q;
  logic [BYTES+SPILL-1:0] places_q;
  logic [2:0] ended_q;  // the steps since the last pixel
  logic [2*INDEX_BITS:0] count_q;
  logic completes_q;
  colour_t turned_q;

  wire [SHIFT:0] filled = (SHIFT + 1)'(filled_q) + (SHIFT + 1)'(channels);
  wire [3:0] used = channels == 1 ? 4'b0001 : channels == 3 ? 4'b0111 : 4'b1111;

  always_ff @(posedge clk) begin
    if (advance) begin
      for (int i = 0; i < 4; i++) turned_q[i] <= in.bytes[2'(i)-filled_q[1:0]];
      places_q <= in_valid ? (BYTES + SPILL)'(used) << filled_q : '0;
      completes_q <= in_valid ? filled[SHIFT] : ended_q[1:0] == 2'b01 && filled_q != '0;
      ended_q <= {ended_q[1:0], ended_q[0] || (in_valid && in.last)};
      if (in_valid) {filled_q, count_q} <= {filled[SHIFT-1:0], count_q + 1'b1};
    end
    if (clear) begin
      {filled_q, places_q, count_q, completes_q} <= '0;
      ended_q <= {3{!has_pixels}};
    end
  end

  // Step 2 gathers the beat. One that leaves is replaced by what spilt from it.
  logic [BYTES-1:0][7:0] bytes_q, spilt_q;
  logic complete_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      complete_q <= completes_q;
      for (int i = 0; i < BYTES; i++) begin
        if (places_q[i]) bytes_q[i] <= turned_q[i%4];
        else if (complete_q) bytes_q[i] <= spilt_q[i];
      end
      spilt_q <= '0;
      for (int i = 0; i < SPILL; i++) if (places_q[BYTES+i]) spilt_q[i] <= turned_q[i];
    end
    if (clear) {complete_q, bytes_q, spilt_q} <= '0;
  end

  // The trailer follows. By then `bytes_q` is all zeros.
  trailer_t trailer;
  logic trailing_q, second_q;

  assign trailer = '{
          magic: 16'(MAGIC),
          kernel: 8'(KERNEL_RESIZE),
          version: 8'(INTERFACE_VERSION),
          status: (verdict.too_short ? 16'(STATUS_SHORT) : '0)
              | (verdict.too_long ? 16'(STATUS_LONG) : '0),
          bus_bytes: 16'(BYTES),
          capacity: photo_cols(COMPACT),
          count: 32'(count_q)
      };
  assign valid = !clear && (complete_q || trailing_q);
  assign beat = bytes_q | (trailing_q ? BUS_BITS'(trailer >> (second_q ? 64 : 0)) : '0);
  assign last = trailing_q && (BUS_BITS == 128 || second_q);
  assign finished = valid && last && advance;

  always_ff @(posedge clk) begin
    if (advance) begin
      trailing_q <= ended_q[2] && verdict.closed;
      second_q   <= BUS_BITS == 64 && trailing_q;
    end
    if (clear) {trailing_q, second_q} <= '0;
  end
endmodule

`default_nettype wire
