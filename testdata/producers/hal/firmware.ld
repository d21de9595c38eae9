ENTRY(_start)
SECTIONS {
  . = 0x80000000;
  .text : { stext = .; *(.text.start) *(.text*) etext = .; }
  .rwdata : ALIGN(256) { __ram_rwdata_start = .; *(.rodata* .data* .sdata*) }
  .bss : { *(.sbss* .bss* COMMON) heap = ALIGN(4); }
  __alt_heap_limit = heap + 0x100;
}
