# AMD ZCU104
set part xczu7ev-ffvc1156-2-e
set processing_system zynq_ultra_ps_e
set bus_bits 128
set clock_mhz 200
set max_clock_mhz 333
set dma_length_bits 26
set cma_mib 512
# 75 % of the peak rate of 64-bit DDR4 at 2,133 MT/s
set ddr_mb_per_s 12798
