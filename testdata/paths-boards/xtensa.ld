ENTRY(_start)
SECTIONS {
  . = 0x50000000;
  .text : { KEEP(*(.reset)) . = ALIGN(1024); KEEP(*(.vectors)) . = ALIGN(4); *(.literal* .text*) }
  .rodata : { *(.rodata*) }
  . = 0x60100000;
  .data : { *(.data*) }
  .bss : { *(.bss*) *(COMMON) }
}
