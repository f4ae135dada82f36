// The AXI-Lite control block, as Vitis HLS builds it: start and done, the interrupt registers, and
// 32-bit arguments. Every response is OKAY. Every write also appears on the `write_` port, for
// array arguments; those read back as 0, like all unmapped addresses.
//
// A Vitis kernel with a sequential top raises ap_ready together with ap_done. So AP_START reads 1
// for the whole of a job, and a START that is written in mid-job is lost.
`default_nettype none

module yb_control
  import yb_interface_pkg::*;
#(
    parameter int ADDRESS_BITS = 12,
    parameter int ARGUMENTS = 1,
    parameter logic [ARGUMENTS-1:0][31:0] OFFSETS = '0
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire  [ADDRESS_BITS-1:0] s_axi_control_AWADDR,
    input  wire                     s_axi_control_AWVALID,
    output logic                    s_axi_control_AWREADY,
    input  wire  [            31:0] s_axi_control_WDATA,
    input  wire  [             3:0] s_axi_control_WSTRB,
    input  wire                     s_axi_control_WVALID,
    output logic                    s_axi_control_WREADY,
    output logic [             1:0] s_axi_control_BRESP,
    output logic                    s_axi_control_BVALID,
    input  wire                     s_axi_control_BREADY,
    input  wire  [ADDRESS_BITS-1:0] s_axi_control_ARADDR,
    input  wire                     s_axi_control_ARVALID,
    output logic                    s_axi_control_ARREADY,
    output logic [            31:0] s_axi_control_RDATA,
    output logic [             1:0] s_axi_control_RRESP,
    output logic                    s_axi_control_RVALID,
    input  wire                     s_axi_control_RREADY,
    output logic                    interrupt,

    output logic start,  // a pulse that begins a job
    input  wire  done,   // a pulse that ends it

    output logic [ARGUMENTS-1:0][31:0] arguments,
    output logic [                3:0] write_bytes,
    output logic [   ADDRESS_BITS-3:0] write_word,
    output logic [               31:0] write_data
);
  // A decoded address has one bit for each register.
  typedef struct packed {
    logic [ARGUMENTS-1:0] arguments;
    logic ap_ctrl, gie, ier, isr;
  } target_t;

  target_t written_q, read_q;
  logic reading_q, start_q, busy_q, done_q, restart_q, gie_q;
  logic [1:0] ier_q, isr_q;
  logic [31:0] read_data_d;

  wire unused = &{1'b0, s_axi_control_AWADDR[1:0], s_axi_control_ARADDR[1:0]};

  function automatic target_t decode(logic [ADDRESS_BITS-3:0] word);
    target_t target;
    target.ap_ctrl = int'(word) == AP_CTRL_OFFSET / 4;
    target.gie = int'(word) == GIE_OFFSET / 4;
    target.ier = int'(word) == IER_OFFSET / 4;
    target.isr = int'(word) == ISR_OFFSET / 4;
    for (int i = 0; i < ARGUMENTS; i++) target.arguments[i] = int'(word) == OFFSETS[i] / 4;
    return target;
  endfunction

  // A write goes address, data, response. It takes effect in the first clock of its response.
  assign s_axi_control_AWREADY = !s_axi_control_WREADY && !s_axi_control_BVALID;
  assign s_axi_control_BRESP   = '0;

  always_ff @(posedge clk) begin
    write_bytes <= '0;
    if (s_axi_control_WREADY) written_q <= decode(write_word);
    if (s_axi_control_AWVALID && s_axi_control_AWREADY) begin
      write_word <= s_axi_control_AWADDR[ADDRESS_BITS-1:2];
      s_axi_control_WREADY <= 1'b1;
    end
    if (s_axi_control_BREADY) s_axi_control_BVALID <= 1'b0;
    if (s_axi_control_WVALID && s_axi_control_WREADY) begin
      write_bytes <= s_axi_control_WSTRB;
      write_data <= s_axi_control_WDATA;
      s_axi_control_WREADY <= 1'b0;
      s_axi_control_BVALID <= 1'b1;
    end
    if (rst) {write_bytes, s_axi_control_WREADY, s_axi_control_BVALID} <= '0;
  end

  // A read goes address, look-up, data.
  assign s_axi_control_ARREADY = !reading_q && !s_axi_control_RVALID;
  assign s_axi_control_RRESP   = '0;

  always_comb begin
    read_data_d = '0;
    if (read_q.ap_ctrl) begin
      read_data_d = (start_q ? AP_START : AP_IDLE) | (done_q ? AP_DONE | AP_READY : 0)
          | (restart_q ? AP_AUTO_RESTART : 0) | (interrupt ? AP_INTERRUPT : 0);
    end
    if (read_q.gie) read_data_d |= 32'(gie_q);
    if (read_q.ier) read_data_d |= 32'(ier_q);
    if (read_q.isr) read_data_d |= 32'(isr_q);
    for (int i = 0; i < ARGUMENTS; i++) begin
      if (read_q.arguments[i]) read_data_d |= arguments[i];
    end
  end

  always_ff @(posedge clk) begin
    reading_q <= s_axi_control_ARVALID && s_axi_control_ARREADY;
    if (s_axi_control_ARREADY) read_q <= decode(s_axi_control_ARADDR[ADDRESS_BITS-1:2]);
    if (s_axi_control_RREADY) s_axi_control_RVALID <= 1'b0;
    if (reading_q) begin
      s_axi_control_RDATA  <= read_data_d;
      s_axi_control_RVALID <= 1'b1;
    end
    if (rst) {reading_q, s_axi_control_RVALID} <= '0;
  end

  wire [1:0] toggled = write_bytes[0] && written_q.isr ? write_data[1:0] : '0;

  always_ff @(posedge clk) begin
    start  <= start_q && !busy_q;
    busy_q <= start_q && !done;
    if (reading_q && read_q.ap_ctrl) done_q <= 1'b0;
    if (done && !restart_q) {done_q, start_q} <= 2'b10;
    isr_q <= isr_q ^ toggled | ier_q & {2{done}};
    interrupt <= gie_q && isr_q != '0;

    if (write_bytes[0]) begin
      if (written_q.ap_ctrl) begin
        if ((write_data & AP_START) != 0) start_q <= 1'b1;
        restart_q <= (write_data & AP_AUTO_RESTART) != 0;
      end
      if (written_q.gie) gie_q <= write_data[0];
      if (written_q.ier) ier_q <= write_data[1:0];
    end
    for (int i = 0; i < ARGUMENTS; i++) begin
      for (int b = 0; b < 4; b++) begin
        if (write_bytes[b] && written_q.arguments[i]) begin
          arguments[i][8*b+:8] <= write_data[8*b+:8];
        end
      end
    end

    if (rst) {start, start_q, busy_q, done_q, restart_q} <= '0;
    if (rst) {gie_q, ier_q, isr_q, interrupt, arguments} <= '0;
  end
endmodule

`default_nettype wire
