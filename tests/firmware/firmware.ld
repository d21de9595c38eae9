/* CODE and RAM come from the command line. No sample has initialised data. */
ENTRY(_start)
PHDRS { code PT_LOAD; ram PT_LOAD; }
SECTIONS {
    . = CODE;
    .text : {
        text_start = .;
        KEEP(*(.vectors))
        *(.text .text.*)
        text_end = .;
    } :code
    .rodata : { *(.rodata .rodata.* .srodata .srodata.* .sdata .sdata.*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    . = RAM;
    .bss (NOLOAD) : {
        bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        bss_end = ALIGN(4);
    } :ram
    process_stack = RAM + 0x3000;
    main_stack = RAM + 0x4000;
}
