# Simulates, synthesises and exports one kernel with Vitis HLS, as the project ./KERNEL.
# scripts/build_hls.py runs it, and then checks the loops and the registers' offsets.
# The settings come in YOLOBOX_ variables, since vitis-run passes a script no arguments.

set folder [file dirname [file normalize [info script]]]

if {[catch {
    source $folder/../overlay/$env(YOLOBOX_BOARD).tcl
    set kernel $env(YOLOBOX_KERNEL)
    # No -I: tb/gcc holds stand-ins for Vitis's own headers, and must stay out of its sight.
    set flags "-std=c++14 -DBUS_BITS=$bus_bits"
    if {$env(YOLOBOX_PROFILE) eq "compact"} {
        append flags " -DCOMPACT=1"
    }

    open_project -reset $kernel
    add_files $folder/$kernel/$kernel.cpp -cflags $flags
    add_files -tb $folder/tb/${kernel}_tb.cpp -cflags $flags
    set_top $kernel
    open_solution -reset solution -flow_target vivado
    set_part $part
    create_clock -period [format %.3f [expr {1000.0 / $env(YOLOBOX_CLOCK_MHZ)}]]

    csim_design -argv $env(YOLOBOX_JOBS)
    csynth_design
    if {$env(YOLOBOX_COSIM)} {
        cosim_design -rtl verilog -argv $env(YOLOBOX_JOBS)
    }
    export_design -format ip_catalog
} message]} {
    puts "ERROR: $message"
    exit 1
}
exit 0
