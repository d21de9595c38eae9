ENTRY(_start)
SECTIONS {
  . = 0x1000;
  .text : { *(.text*) }
  .rodata : { *(.rodata*) *(.srodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  . = 0x200000;
  .tdata : { __tls_base = .; *(.tdata*) *(.tbss*) }
  .data : { *(.data*) *(.sdata*) }
  .bss : { *(.sbss*) *(.bss*) *(COMMON) }
  __heap_start = ALIGN(16);
  __heap_end = 0x380000;
}
