/* A small Cortex-M4. For a real part, change the two regions. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 128K
  RAM   (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)

stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
  .data : { data_begin = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_image = LOADADDR(.data);
  .bss (NOLOAD) : { bss_begin = .; *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > RAM AT > RAM
  /DISCARD/ : { *(.ARM.exidx*) }
}
