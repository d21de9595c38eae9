/* 32-bit ARM: its registers and conventions, and the exceptions of the M profile. */
#include "isa/arm/operations.h"

static void step(struct tracker *tracker)
{
    (tracker->mode == THUMB ? thumb_step : a32_step)(tracker);
}

static const struct decoder decoder = {
    .step = step,
    .call_clobbered = REGISTERS(0, 3) | REGISTER(IP) | REGISTER(LR),
};

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 15,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = 7,
        .link = LR,
        .hook_popped_bytes = 4,
        .argument_count = 4,
        .spare_link = IP,
        .preserved = REGISTERS(4, FP),
        .names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp/r13 lr/r14",
        .gdb_pc_number = PC,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

/* A reset leaves all ones in lr. */
static bool is_exception_return(uint64_t address)
{
    return address >> 7 == 0x1ffffff && address != UINT32_MAX && !bit((uint32_t)address, 1);
}

static bool exception_frame(uint64_t exception_return, struct exception_frame *frame)
{
    enum { PROCESS_STACK = 2, NO_CALLEE_SAVES = 5, SECURE_STACK };
    uint32_t flags = (uint32_t)exception_return;
    /* Secure code that a non-secure handler interrupts has r4 to r11 stored as well. */
    bool has_callee_saves =
        bit(flags, SECURE_STACK) && (!bit(flags, NO_CALLEE_SAVES) || !bit(flags, 0));
    *frame = (struct exception_frame){bit(flags, PROCESS_STACK), has_callee_saves ? 64 : 24};
    return is_exception_return(exception_return);
}

static bool is_device(uint64_t address)
{
    return (address >= 0x40000000 && address < 0x60000000) || address >= 0xe0000000;
}

static const struct exception_model exceptions = {
    .is_return = is_exception_return,
    .frame = exception_frame,
    .status_name = "xpsr",
    .task_stack_pointer_name = "psp",
    .number_mask = 0x1ff,
    .fault_numbers = REGISTERS(3, 7),
    .max_vectors = 512,
    .first_interrupt = 16,
    .vector_alignment = 128,
    .reserved_vectors = REGISTERS(7, 10) | REGISTER(13),
    .vector_base_address = 0xe000ed08,
    .frame_bytes = 32,
    .float_frame_bytes = 104,
    .frame_alignment = 8,
    .secure_bytes = 40,
    .secure_float_bytes = 104,
    .switch_bytes = 36,
    .float_switch_bytes = 100,
    .pc_sample_address = 0xe000101c,
    .pc_sample_enable_address = 0xe000edfc,
    .pc_sample_enable_bit = 1 << 24,
    .is_device = is_device,
};

static bool matches(const struct target *target)
{
    return target->machine == EM_ARM;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    return (struct opcodes_setup){"arm", mode == THUMB ? "force-thumb" : "no-force-thumb",
                                  code_is_big_endian(target)};
}

/* Those of GNU ld, lld and armlink. */
static const char *const stub_names[] = {"__*_veneer",
                                         "__*_veneer_[0-9]*",
                                         "__*_from_arm",
                                         "__*_from_thumb",
                                         "__*_change_to_arm",
                                         "__ARM*Thunk_*",
                                         "__Thumb*Thunk_*",
                                         "$Ven$*",
                                         NULL};

const struct isa isa_arm = {
    .name = "arm",
    .description = "32-bit ARM: A32, Thumb-1 and Thumb-2, in either byte order",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .exceptions = &exceptions,
    .odd_address_mode = THUMB,
    .stub_names = stub_names,
    .opcodes = opcodes,
};
