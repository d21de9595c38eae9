/* CODE and RAM come from the command line. The emulator puts initialised data in place. */
ENTRY(_start)
PHDRS { code PT_LOAD; ram PT_LOAD; }
SECTIONS {
    . = CODE;
    .text : {
        text_start = .;
        KEEP(*(.exceptions.entry.user))
        KEEP(*(.vectors))
        *(.text .text.*)
        text_end = .;
    } :code
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    . = RAM;
    ram_start = .;
    .data : { *(.data .data.* .sdata .sdata.*) } :ram
    .bss (NOLOAD) : ALIGN(4) {
        bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        bss_end = ALIGN(4);
    } :ram
    .noinit (NOLOAD) : { *(.noinit) }
    stacks_start = RAM + 0x2800;
    process_stack = RAM + 0x3800;
    stacks_end = RAM + 0x4000;
}
