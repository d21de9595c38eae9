ENTRY(_start)
SECTIONS {
  .vectors 0 : { KEEP(*(.vectors)) }
  . = 0x90000000;
  .text : { *(.text*) }
  .rodata : { *(.rodata*) *(.sdata2*) }
  . = 0x90100000;
  .data : { *(.data*) *(.sdata*) }
  .bss : { *(.sbss*) *(.bss*) *(COMMON) }
}
