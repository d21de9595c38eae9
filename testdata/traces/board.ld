/* Needs --defsym=code=ADDRESS and --defsym=ram=ADDRESS. */
SECTIONS {
  .text code : { KEEP(*(.vectors)) *(.text*) *(.rodata* .srodata*) }
  .far ram : { *(.far) }
  .data : { *(.data* .sdata*) *(.sbss* .bss*) }
}
