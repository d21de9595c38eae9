/* 32-bit PowerPC. */
#include "isa/tracker.h"

#include <elf.h>

enum { SP = 1, PIC_BASE = 30, LR = 32, CTR = 33 };

enum opcode {
    ADDIC = 12,
    ADDI = 14,
    ADDIS = 15,
    BC = 16,
    B = 18,
    BRANCH_TO_REGISTER = 19,
    ORI = 24,
    ORIS = 25,
    EXTENDED = 31,
    LWZ = 32,
    LMW = 46,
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
        tracker_return(tracker);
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

static void step_extended(struct tracker *tracker, uint32_t word)
{
    enum {
        CMP = 0,
        LWZX = 23,
        CMPL = 32,
        MTCRF = 144,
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
    else if (operation != CMP && operation != CMPL && operation != MTCRF)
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
    /* An epilogue's restoring it says nothing of the code that follows the return. */
    uint64_t kept = ra == SP ? REGISTER(PIC_BASE) : 0;

    if (opcode == ADDI || opcode == ADDIS) {
        tracker_set(tracker, rd, tracker_offset(tracker, get_base(tracker, ra), immediate));
    } else if (opcode == ADDIC) {
        tracker_set(tracker, rd, tracker_offset(tracker, tracker_get(tracker, ra), immediate));
    } else if (opcode == LWZ) {
        if (!(kept & REGISTER(rd)))
            tracker_set(tracker, rd, tracker_load(tracker, get_base(tracker, ra), immediate));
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
    } else if (opcode == LMW) {
        tracker_forget_all(tracker, REGISTERS(rd, 31) & ~kept);
    } else {
        tracker_forget_all(tracker, (writes_rd >> opcode & 1) << rd | (writes_ra >> opcode & 1)
                                                                          << ra);
    }
}

/* Where r30 points depends on the caller's object file, so its stubs are told by the call site. */
static void enter(struct tracker *tracker)
{
    tracker_set(tracker, LR, value_of_kind(VALUE_RETURN_ADDRESS));
    if (tracker->code->is_stub)
        tracker_set_global_pointer(tracker, PIC_BASE);
}

/* Even a direct call may need r30, so what goes into that (by way of r0, in old code) is not
 * skipped either. */
static bool may_transfer(uint32_t word)
{
    enum opcode opcode = bits(word, 31, 26);
    bool is_arithmetic = opcode == ADDI || opcode == ADDIS || opcode == EXTENDED;
    return (opcode >= BC && opcode <= BRANCH_TO_REGISTER) ||
           (is_arithmetic && bits(word, 25, 21) == PIC_BASE) ||
           bits(word, 31, 16) == (LWZ << 10 | PIC_BASE);
}

static size_t skip(const struct tracker *tracker, size_t limit)
{
    return skip_words(tracker, limit, tracker->code->target->big_endian, may_transfer);
}

static const struct machine machine = {
    .step = step,
    .skip = skip,
    .enter = enter,
    .call_clobbered = REGISTER(0) | REGISTERS(3, 12) | REGISTER(CTR),
    .stack_pointer = REGISTER(SP),
    .global_pointer = REGISTER(PIC_BASE),
    .call_bytes = 4,
};

TRACKER_ENTRY_POINTS(machine, find_call, direct_call_before, find_numbers)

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

const struct isa isa_powerpc = {
    .name = "powerpc",
    .description = "32-bit PowerPC",
    .matches = matches,
    .find_call = find_call,
    .find_numbers = find_numbers,
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .stub_names = stub_names,
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
