# Two functions of 32 bytes each, at 0x140001000, to lay a Win64 profile over.
        .text
        .globl  main, work
        .def    main; .scl 2; .type 32; .endef
main:   .fill   11, 1, 0x90
        call    work
        ret
        .balign 32, 0x90
        .def    work; .scl 2; .type 32; .endef
work:   .fill   31, 1, 0x90
        ret
