/* 32-bit PowerPC. */
#include "isa/tracker.h"

#include <elf.h>

enum { SP = 1, PIC_BASE = 30, LR = 32, CTR = 33 };

enum opcode {
    ADDIC = 12,
    ADDI = 14,
    ADDIS = 15,
    BC = 16,
    SC = 17,
    B = 18,
    BRANCH_TO_REGISTER = 19,
    ORI = 24,
    ORIS = 25,
    EXTENDED = 31,
    LWZ = 32,
    STW = 36,
    STWU = 37,
    LMW = 46,
    STMW = 47,
};

/* By opcode: arithmetic and loads; then logic, rotations, and loads and stores with update. */
static const uint64_t writes_rd =
    REGISTERS(7, 8) | REGISTERS(12, 13) | REGISTERS(32, 35) | REGISTERS(40, 43);
static const uint64_t writes_ra = REGISTERS(20, 29) | (UINT64_C(0xaaaaaa) << 32 & ~REGISTER(47));

/* As the base of an address or of an immediate sum, r0 reads as zero. */
static struct value get_base(const struct tracker *tracker, unsigned number)
{
    return number == 0 ? constant(0) : tracker_get(tracker, number);
}

static void note_condition(struct tracker *tracker, uint32_t word)
{
    enum { ALWAYS = 0x14 };
    tracker->condition = (bits(word, 25, 21) & ALWAYS) != ALWAYS;
}

static void step_branch(struct tracker *tracker, uint32_t word, unsigned displacement_bits)
{
    const struct code_memory *memory = tracker->code->memory;
    uint64_t target = (uint32_t)((bit(word, 1) ? 0 : tracker->address) +
                                 sign_extend(word & ~3U, displacement_bits));

    if (!bit(word, 0))
        tracker_jump(tracker, target);
    else if (memory && memory->global_pointer == target + 4) /* the old GOT starts after a BLRL */
        tracker_set(tracker, LR, constant(target + 4));
    else
        tracker_call(tracker, target, LR);
}

static void step_branch_to_register(struct tracker *tracker, uint32_t word)
{
    enum { BCLR = 16, RFI = 50, BCCTR = 528 };
    unsigned operation = bits(word, 10, 1);
    if (operation == RFI)
        tracker_return_from_exception(tracker);
    if (operation != BCLR && operation != BCCTR)
        return;

    note_condition(tracker, word);
    if (bit(word, 0))
        tracker_call_through(tracker, tracker_get(tracker, operation == BCLR ? LR : CTR), LR);
    else if (operation == BCLR)
        tracker_return(tracker);
    else
        tracker_jump_through(tracker, tracker_get(tracker, CTR));
}

static unsigned special_register(uint32_t word)
{
    enum { SPR_LR = 8 << 5, SPR_CTR = 9 << 5 }; /* the halves of the field are swapped */
    unsigned field = bits(word, 20, 11);
    return field == SPR_LR ? LR : field == SPR_CTR ? CTR : NO_REGISTER;
}

static void store_with_update(struct tracker *tracker, unsigned source, unsigned base,
                              struct value address)
{
    tracker_store(tracker, tracker_get(tracker, source), address, 0);
    tracker_set(tracker, base, is_on_stack(address) ? address : unknown());
}

static void step_extended(struct tracker *tracker, uint32_t word)
{
    enum {
        CMP = 0,
        TW = 4,
        LWZX = 23,
        CMPL = 32,
        MTCRF = 144,
        STWUX = 183,
        ADD = 266,
        MFSPR = 339,
        OR = 444,
        MTSPR = 467
    };
    unsigned operation = bits(word, 10, 1), family = operation & 31;
    unsigned rd = bits(word, 25, 21), ra = bits(word, 20, 16), rb = bits(word, 15, 11);
    struct value second = tracker_get(tracker, rb);

    if (operation == ADD)
        tracker_set(tracker, rd, tracker_sum(tracker, tracker_get(tracker, ra), second));
    else if (operation == STWUX)
        store_with_update(tracker, rd, ra, tracker_sum(tracker, tracker_get(tracker, ra), second));
    else if (operation == TW && rd == 31)
        tracker_breakpoint(tracker);
    else if (operation == LWZX)
        tracker_set(tracker, rd,
                    tracker_load(tracker, tracker_sum(tracker, get_base(tracker, ra), second), 0));
    else if (operation == OR && rd == rb)
        tracker_copy(tracker, ra, rd);
    else if (operation == MTSPR)
        tracker_copy(tracker, special_register(word), rd);
    else if (operation == MFSPR)
        tracker_copy(tracker, rd, special_register(word));
    else if (family == LWZX) /* indexed: bit 5 updates ra, bit 7 stores, bit 9 is floating point */
        tracker_forget_all(tracker, (operation & 0x020 ? REGISTER(ra) : 0) |
                                        (operation & 0x280 ? 0 : REGISTER(rd)));
    else if (family >= 24 && family <= 28) /* logic and shifts */
        tracker_forget(tracker, ra);
    else if (operation != CMP && operation != CMPL && operation != MTCRF && operation != TW &&
             family != 7 && family != 6 && family != 22)
        tracker_forget(tracker, rd);
}

static void step(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 4, tracker->code->target->big_endian, &word))
        return;
    enum opcode opcode = bits(word, 31, 26);
    unsigned rd = bits(word, 25, 21), ra = bits(word, 20, 16);
    unsigned shift = opcode == ADDIS || opcode == ORIS ? 16 : 0;
    uint64_t immediate = sign_extend(word, 16) << shift;
    struct value base = get_base(tracker, ra);
    /* An epilogue's restoring it says nothing of the code that follows the return. */
    uint64_t kept = ra == SP && !tracker->follows_stack ? REGISTER(PIC_BASE) : 0;

    if (opcode == ADDI || opcode == ADDIS) {
        tracker_set(tracker, rd, tracker_offset(tracker, base, immediate));
    } else if (opcode == ADDIC) {
        tracker_set(tracker, rd, tracker_offset(tracker, tracker_get(tracker, ra), immediate));
    } else if (opcode == LWZ || opcode == LMW) {
        for (unsigned i = rd; i <= (opcode == LWZ ? rd : 31); i++, immediate += 4)
            if (!(kept & REGISTER(i)))
                tracker_set(tracker, i, tracker_load(tracker, base, immediate));
    } else if (opcode == ORI || opcode == ORIS) {
        if (ra != rd || immediate != 0)
            tracker_set(tracker, ra,
                        tracker_insert(tracker, tracker_get(tracker, rd), UINT32_MAX,
                                       bits(word, 15, 0) << shift));
    } else if (opcode == B) {
        step_branch(tracker, word, 26);
    } else if (opcode == BC) {
        note_condition(tracker, word);
        step_branch(tracker, word, 16);
    } else if (opcode == BRANCH_TO_REGISTER) {
        step_branch_to_register(tracker, word);
    } else if (opcode == EXTENDED) {
        step_extended(tracker, word);
    } else if (opcode == STW || opcode == STMW) {
        for (unsigned i = rd; i <= (opcode == STW ? rd : 31); i++, immediate += 4)
            tracker_store(tracker, tracker_get(tracker, i), base, immediate);
    } else if (opcode == STWU) {
        store_with_update(tracker, rd, ra,
                          is_on_stack(base) ? tracker_offset(tracker, base, immediate) : unknown());
    } else if (opcode == SC) {
        tracker_system_call(tracker);
    } else {
        tracker_forget_all(tracker, (writes_rd >> opcode & 1) << rd | (writes_ra >> opcode & 1)
                                                                          << ra);
    }
}

/* Where r30 points depends on the caller's object file, so its stubs are told by the call site. */
static void enter(struct tracker *tracker)
{
    if (tracker->code->is_stub)
        tracker_set_global_pointer(tracker, PIC_BASE);
}

static const struct decoder decoder = {
    .step = step,
    .enter = enter,
    .call_clobbered = REGISTER(0) | REGISTERS(3, 12) | REGISTER(CTR),
    .global_pointer = REGISTER(PIC_BASE),
};

/* The link register is the only one that is not at its own number. */
#define WITH_LINK_AT(number) \
    { \
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, \
            25, 26, 27, 28, 29, 30, 31, number \
    }

static const struct register_map *registers(const struct target *target)
{
    static const uint8_t dwarf[] = WITH_LINK_AT(65), gdb[] = WITH_LINK_AT(67);
    static const struct register_map map = {
        .count = 33,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = 31,
        .link = LR,
        .first_argument = 3,
        .argument_count = 8,
        .preserved = REGISTERS(14, 31),
        .names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 "
                 "r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 lr",
        .dwarf_numbers = dwarf,
        .gdb_numbers = gdb,
        .gdb_pc_number = 64,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

static bool matches(const struct target *target)
{
    return target->machine == EM_PPC;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){"powerpc:common", NULL, target->big_endian};
}

/* Those of GNU ld and lld. */
static const char *const stub_names[] = {"*.plt_pic32.*", "*.plt_call32.*", "__LongThunk_*", NULL};

static const char *const frame_helper_names[] = {"_save[gf]pr_*", "_rest[gf]pr_*", NULL};

const struct isa isa_powerpc = {
    .name = "powerpc",
    .description = "32-bit PowerPC",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .stub_names = stub_names,
    .frame_helper_names = frame_helper_names,
    .opcodes = opcodes,
};
